/* Flash and RAM, and what resets and a loss of power do to them. */
#include "bench.h"

#define PAGE 0xF0000
#define NEXT_PAGE (PAGE + 4096)
#define MARK 0x600DF00D

static void write_flash(uint32_t address, uint32_t value) {
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Wen;
    WORD(address) = value;
    await(&(uint32_t){NRF_NVMC->READY});
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Ren;
}

PROGRAM(program_flash) {
    report("word", WORD(PAGE));
    report("write", now_ticks());
    write_flash(PAGE, 0xFFFF00FF);
    report("write", now_ticks());
    report("word", WORD(PAGE));
    write_flash(PAGE, 0x12345678);
    report("word", WORD(PAGE));
    write_flash(PAGE + 4, 0xAABBCCDD);
    report("unaligned", WORD(PAGE + 2 + argument));
    report("byte", *(volatile uint8_t *)(PAGE + 5));
}

/* The argument is the NVMC's mode. */
PROGRAM(erase_flash) {
    write_flash(PAGE, 0), write_flash(NEXT_PAGE - 4, 0), write_flash(NEXT_PAGE, 0);
    NRF_TIMER0->CC[0] = 1000;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE0_STOP_Msk;
    trace("timer", &NRF_TIMER0->EVENTS_COMPARE[0]);
    NRF_NVMC->CONFIG = argument;
    wait_until_us(1000);
    NRF_TIMER0->TASKS_START = 1;
    NRF_NVMC->ERASEPAGE = PAGE;
    report("done", now_ticks());
    report("word", WORD(PAGE)), report("word", WORD(NEXT_PAGE - 4)), report("word", WORD(NEXT_PAGE));
}

static void erase(volatile uint32_t *task, uint32_t value) {
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Een;
    *task = value;
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Ren;
}

/* `movs r0, #value; bx lr`, changed first by a write and then by an erase. */
PROGRAM(run_new_code) {
    uint32_t (*volatile function)(void) = (uint32_t (*)(void))(PAGE | 1);
    write_flash(PAGE, 0x47702003), report("result", function());
    write_flash(PAGE, 0x47702001), report("result", function());
    erase(&NRF_NVMC->ERASEPAGE, PAGE);
    write_flash(PAGE, 0x47702004), report("result", function());
}

static const uint32_t constant = 0xFF;

PROGRAM(write_own_page) {
    write_flash((uint32_t)&constant, 0xF0F);
    report("word", WORD(&constant));
}

PROGRAM(read_own_page) {
    wait_until_us(2000);
    report("word", WORD(&constant));
}

PROGRAM(write_unasked) {
    WORD(argument) = 0;
}

PROGRAM(erase_in_parts) {
    write_flash(PAGE, 0);
    NRF_NVMC->ERASEPAGEPARTIALCFG = 30;
    for (unsigned part = 0; part < 3; part++) {
        erase(&NRF_NVMC->ERASEPAGEPARTIAL, PAGE);
        report("word", WORD(PAGE)), report("ms", now_ticks() / 16000);
    }
}

/* The argument goes into APPROTECT. */
PROGRAM(erase_uicr) {
    write_flash((uint32_t)&NRF_UICR->APPROTECT, argument);
    write_flash((uint32_t)&NRF_UICR->CUSTOMER[0], 0), write_flash(PAGE, 0);
    erase(&NRF_NVMC->ERASEUICR, 1);
    report("word", NRF_UICR->CUSTOMER[0]), report("word", WORD(PAGE));
}

/* From RAM: `str r1, [r0]`, then `b .` for ever. */
PROGRAM(erase_all) {
    static volatile uint32_t code;
    code = 0xE7FE6001;
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Een;
    ((void (*)(volatile uint32_t *, uint32_t))((uint32_t)&code | 1))(&NRF_NVMC->ERASEALL, 1);
}

/* The argument's lowest byte has the permissions; the next chooses between a read, a write and an erase. */
PROGRAM(break_acl) {
    NRF_ACL->ACL[3].ADDR = PAGE, NRF_ACL->ACL[3].SIZE = 4096, NRF_ACL->ACL[3].PERM = argument & 0xFF;
    NRF_ACL->ACL[3].ADDR = NEXT_PAGE;
    write_flash(NEXT_PAGE, MARK);
    report("beside", WORD(NEXT_PAGE));
    flush();
    if (argument >> 8 == 0) {
        report("word", WORD(PAGE));
    } else if (argument >> 8 == 1) {
        write_flash(PAGE, 0);
    } else {
        erase(&NRF_NVMC->ERASEPAGE, PAGE);
    }
}

PROGRAM(outlast_acl) {
    if (!NRF_POWER->RESETREAS) {
        NRF_ACL->ACL[0].ADDR = PAGE, NRF_ACL->ACL[0].SIZE = 4096, NRF_ACL->ACL[0].PERM = 6;
        NVIC_SystemReset();
    }
    write_flash(PAGE, MARK);
    report("word", WORD(PAGE));
}

/* Reports what it finds at boot, then marks it all. With an argument, the first boot ends in a reset. */
PROGRAM(mark_everything) {
    KEPT static volatile uint32_t in_ram;
    bool was_marked = WORD(PAGE) == MARK;
    report("flash", was_marked);
    report("ram", in_ram == MARK);
    report("RESETREAS", NRF_POWER->RESETREAS);
    report("GPREGRET", NRF_POWER->GPREGRET);
    report("peripheral", NRF_TIMER0->CC[0]);
    report("nvic", NVIC_GetEnableIRQ(TIMER1_IRQn));
    report("masks", __get_PRIMASK() | __get_BASEPRI());
    write_flash(PAGE, MARK);
    in_ram = NRF_TIMER0->CC[0] = MARK;
    NRF_POWER->GPREGRET = 0x5A;
    NVIC_EnableIRQ(TIMER1_IRQn);
    __disable_irq();
    __set_BASEPRI(0x20);
    flush();
    if (argument && !was_marked) {
        NVIC_SystemReset();
    }
}

PROGRAM(draw_random_bytes) {
    report("DEVICEID", __REV(NRF_FICR->DEVICEID[0])), report("DEVICEID", NRF_FICR->DEVICEID[1]);
    report("PART", NRF_FICR->INFO.PART), report("VARIANT", NRF_FICR->INFO.VARIANT);
    report("ER", NRF_FICR->ER[0]), report("ER", NRF_FICR->ER[1]), report("ER", NRF_FICR->ER[0]);
    NRF_RNG->CONFIG = argument;
    trace("last", &NRF_RNG->EVENTS_VALRDY);
    wait_until_us(100);
    NRF_RNG->TASKS_START = 1;
    for (unsigned count = 0; count < 16; count++) {
        NRF_RNG->SHORTS = count == 15 ? RNG_SHORTS_VALRDY_STOP_Msk : 0;
        await(&NRF_RNG->EVENTS_VALRDY);
        report("byte", NRF_RNG->VALUE);
    }
    wait_until_us(3000);
}
