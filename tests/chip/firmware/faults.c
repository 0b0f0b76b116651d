/* Programs that go wrong, or use what is not modelled. */
#include "bench.h"

#define NOWHERE 0x30000000
#define FREE_FLASH 0xF0000

PROGRAM(trap) {
    wait_until_us(1000);
    __asm volatile("udf 0\nnop");
}

PROGRAM(trap_with_masked_interrupt) {
    __disable_irq();
    SCB->ICSR = SCB_ICSR_PENDSVSET_Msk;
    __asm volatile("isb\nudf 0\nnop");
}

PROGRAM(trap_as_interrupt_is_masked) {
    __asm volatile("cpsid i\nstr %0, [%1]\nudf 0\nnop" : : "r"(SCB_ICSR_PENDSVSET_Msk), "r"(&SCB->ICSR));
}

PROGRAM(hit_breakpoint_instruction) {
    __asm volatile("bkpt 0\nnop");
}

PROGRAM(call_supervisor_while_masked) {
    __disable_irq();
    __asm volatile("svc 0\nnop");
}

PROGRAM(read_nowhere) {
    (void)WORD(NOWHERE);
}

PROGRAM(write_below_ram) {
    WORD(0x1FFFFFFC) = 0;
}

PROGRAM(write_locked_flash) {
    WORD(FREE_FLASH) = 0;
}

PROGRAM(write_flash_byte) {
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Wen;
    *(volatile uint8_t *)FREE_FLASH = 0;
}

PROGRAM(send_from_flash) {
    open_console();
    NRF_UARTE0->TXD.PTR = 0x100;
    NRF_UARTE0->TXD.MAXCNT = 8;
    NRF_UARTE0->TASKS_STARTTX = 1;
}

PROGRAM(jump_nowhere) {
    ((void (*)(void))(NOWHERE | 1))();
}

PROGRAM(spin) {
    for (;;) {
    }
}

PROGRAM(poll_forever) {
    while (!NRF_RADIO->EVENTS_END) {
    }
}

PROGRAM(await_unmodelled_part) {
    while (!NRF_QDEC->EVENTS_SAMPLERDY) {
    }
}

PROGRAM(await_unmodelled_part_under_watchdog) {
    NRF_WDT->CRV = 32;
    NRF_WDT->TASKS_START = 1;
    while (!NRF_QDEC->EVENTS_REPORTRDY) {
    }
}

PROGRAM(reset_forever) {
    SCB->AIRCR = 0x05FA0000 | SCB_AIRCR_SYSRESETREQ_Msk;
    __asm volatile("dsb\nnop");
}

PROGRAM(read_missing_special_register) {
    __asm volatile(".inst.w 0xF3EF8030\nnop"); /* MRS r0, 0x30 */
}

PROGRAM(use_unmodelled_parts) {
    for (unsigned round = 0; round < 2; round++) {
        NRF_QDEC->ENABLE = 1;
        (void)DWT->CPICNT;
    }
    report("went_on", 1);
}

/* All of these lie in peripherals that are modelled. */
PROGRAM(use_gaps_in_models) {
    NRF_RADIO->EVENTS_MHRMATCH = 0;
    NRF_CLOCK->INTENCLR = ~0u;
    WORD(0x4000173C) |= 1 << 10; /* only an erratum names it */
    report("read", WORD(0x4000173C));
    WORD(0x40008020) = 1; /* a task and an event that no TIMER has */
    WORD(0x40008100) = 0;
    (void)WORD(0x40008100); /* this one belongs to the clearing */
    report("read", WORD(0x40008100));
    NRF_RADIO->INTENSET = 1 << 24;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE5_CLEAR_Msk;
    NRF_RTC0->CC[3] = 1;
    NRF_SPIM0->ENABLE = SPIS_ENABLE_ENABLE_Enabled;
    (void)NRF_FICR->NFC.TAGHEADER0;
}

PROGRAM(close_ppi_loop) {
    connect(FREE_PPI_CHANNEL, &NRF_RADIO->EVENTS_DISABLED, &NRF_RADIO->TASKS_DISABLE);
    NRF_RADIO->TASKS_DISABLE = 1;
    report("went_on", 1);
}
