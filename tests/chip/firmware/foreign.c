/* What other people's drivers use of the nRF52840, and ours do not. */
#include "bench.h"

static volatile uint32_t ticks;

PROGRAM(echo_on_legacy_uart) {
    NRF_UART0->BAUDRATE = UART_BAUDRATE_BAUDRATE_Baud1M;
    NRF_UART0->ENABLE = UART_ENABLE_ENABLE_Enabled;
    NRF_UART0->TASKS_STARTRX = NRF_UART0->TASKS_STARTTX = 1;
    wait_until_us(1000);
    for (unsigned count = 0; count < 6; count++) {
        await(&NRF_UART0->EVENTS_RXDRDY);
        NRF_UART0->TXD = NRF_UART0->RXD + 1;
        await(&NRF_UART0->EVENTS_TXDRDY);
    }
    report("done", now_ticks());
    report("more", NRF_UART0->EVENTS_RXDRDY);
    wait_until_us(2000);
}

PROGRAM(send_from_reused_byte) {
    static volatile char byte;
    open_console();
    NRF_UARTE0->TXD.PTR = (uint32_t)&byte;
    NRF_UARTE0->TXD.MAXCNT = 1;
    byte = 'a';
    NRF_UARTE0->TASKS_STARTTX = 1;
    byte = 'b';
    await(&NRF_UARTE0->EVENTS_ENDTX);
}

/* It has 1 ms, and is fed until 3 ms. The argument is CONFIG. */
PROGRAM(starve_watchdog) {
    if (NRF_POWER->RESETREAS) {
        report("RESETREAS", NRF_POWER->RESETREAS);
        return;
    }
    NRF_WDT->CRV = 32;
    NRF_WDT->CONFIG = argument;
    NRF_WDT->TASKS_START = 1;
    while (now_ticks() < 16 * 3000) {
        NRF_WDT->RR[0] = WDT_RR_RR_Reload;
    }
}

PROGRAM(configure_reset_pin) {
    report("PSELRESET", NRF_UICR->PSELRESET[0]);
    flush();
    if (NRF_UICR->PSELRESET[0] != 18) {
        NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Wen;
        NRF_UICR->PSELRESET[0] = 18;
        NVIC_SystemReset();
    }
}

PROGRAM(chain_through_egu) {
    connect(FREE_PPI_CHANNEL, &NRF_EGU3->EVENTS_TRIGGERED[5], &NRF_TEMP->TASKS_START);
    trace("DATARDY", &NRF_TEMP->EVENTS_DATARDY);
    wait_until_us(1000);
    NRF_EGU3->TASKS_TRIGGER[5] = 1;
    await(&NRF_TEMP->EVENTS_DATARDY);
    report("TEMP", (uint32_t)NRF_TEMP->TEMP);
}

PROGRAM(sense_console_pin) {
    NRF_UARTE0->PSEL.RXD = 8;
    NRF_GPIOTE->CONFIG[2] = GPIOTE_CONFIG_MODE_Event | 8 << 8 | GPIOTE_CONFIG_POLARITY_HiToLo << 16;
    NRF_GPIOTE->CONFIG[3] = GPIOTE_CONFIG_MODE_Event | 9 << 8 | GPIOTE_CONFIG_POLARITY_HiToLo << 16;
    wait_until_us(1000);
    report("IN", NRF_GPIOTE->EVENTS_IN[2]), report("IN", NRF_GPIOTE->EVENTS_IN[3]);
}

/* What start-up code and drivers touch in passing. */
PROGRAM(set_harmless_things) {
    for (unsigned word = 0; word < sizeof NRF_FICR->TEMP / 4; word++) {
        NRF_TEMP->A0 = WORD((uint32_t)&NRF_FICR->TEMP + 4 * word);
    }
    WORD(0x4000C504) = 0; /* the thermometer's hidden offset */
    report("revision", WORD(0xF0000FE0) | WORD(0xF0000FEC));
    report("PRODTEST", NRF_FICR->PRODTEST[2]);
    NRF_APPROTECT->FORCEPROTECT = 0;
    NRF_CLOCK->INTENSET = CLOCK_INTENSET_DONE_Msk | CLOCK_INTENSET_CTTO_Msk;
    report("calibration", NRF_CLOCK->EVENTS_CTSTARTED | NRF_CLOCK->EVENTS_CTSTOPPED);
    NRF_CLOCK->LFRCMODE = CLOCK_LFRCMODE_MODE_ULP;
    report("LFRCMODE", NRF_CLOCK->LFRCMODE);
    NRF_POWER->RAM[8].POWERSET = POWER_RAM_POWER_S0RETENTION_Msk | POWER_RAM_POWER_S1RETENTION_Msk;
    NRF_POWER->RAM[8].POWERCLR = POWER_RAM_POWER_S0RETENTION_Msk;
    report("RAM", NRF_POWER->RAM[8].POWER), report("RAM", NRF_POWER->RAMSTATUS);
    NRF_RADIO->MHRMATCHMAS = 0xFF;
    report("address", NRF_RADIO->RXMATCH | NRF_RADIO->DAI);
    NRF_RADIO->EVENTS_SYNC = 0;
    (void)NRF_RADIO->EVENTS_SYNC;
}

PROGRAM(debounce_crystal) {
    NRF_CLOCK->HFXODEBOUNCE = CLOCK_HFXODEBOUNCE_HFXODEBOUNCE_Db1024us;
    trace("HFCLKSTARTED", &NRF_CLOCK->EVENTS_HFCLKSTARTED);
    wait_until_us(1000);
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    await(&NRF_CLOCK->EVENTS_HFCLKSTARTED);
}

static void report_pin_after(volatile uint32_t *task) {
    *task = 1;
    report("IN", NRF_P1->IN >> 4);
}

/* The pin is an input that is pulled up, until the channel takes it and after it lets go. */
PROGRAM(drive_pin_by_tasks) {
    NRF_P1->PIN_CNF[4] = GPIO_PIN_CNF_PULL_Pullup << GPIO_PIN_CNF_PULL_Pos;
    NRF_GPIOTE->CONFIG[7] = GPIOTE_CONFIG_MODE_Task | (32 + 4) << 8 | argument << 16;
    report("IN", NRF_P1->IN >> 4);
    report_pin_after(&NRF_GPIOTE->TASKS_OUT[7]);
    report_pin_after(&NRF_GPIOTE->TASKS_OUT[7]);
    report_pin_after(&NRF_GPIOTE->TASKS_SET[7]);
    report_pin_after(&NRF_GPIOTE->TASKS_CLR[7]);
    NRF_GPIOTE->CONFIG[7] = 0;
    report("IN", NRF_P1->IN >> 4);
}

static void count_tick(void) {
    ticks++;
}

PROGRAM(tick) {
    on_exception = count_tick;
    SysTick_Config(6400);
    wait_until_us(1050);
    report("ticks", ticks);
    SysTick->CTRL = 0;
}

/* The loop's count lives in a register, then in RAM: neither kind of round may be skipped. */
PROGRAM(count_rounds) {
    start_low_clock();
    NRF_RTC0->TASKS_START = 1;
    uint32_t rounds = 0;
    while (NRF_RTC0->COUNTER < 20) {
        rounds++;
    }
    while (NRF_RTC0->COUNTER < 40) {
        ticks++;
        __asm volatile("movs r2, #0\nmovs r3, #0" ::: "r2", "r3", "cc");
    }
    while (NRF_RTC0->COUNTER < 60) {
    }
    report("rounds", rounds), report("rounds", ticks), report("done", now_ticks());
    while (NRF_QDEC->ACC == 0 && NRF_RTC0->COUNTER < 80) {
    }
}
