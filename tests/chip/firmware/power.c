/* CLOCK, POWER, and what outlasts a reset. */
#include "bench.h"

#define BUTTON_PIN 11
#define LED_PIN 13
#define CONSOLE_PIN 8
#define PATTERN 0x12345678
#define SECTION(number) WORD(0x20020000 + 0x8000 * ((number) - 2)) /* of RAM8, from 2 to 5 */

static void sleep_until(volatile uint32_t *event) {
    SCB->SCR = SCB_SCR_SEVONPEND_Msk;
    while (!*event) {
        NVIC_ClearPendingIRQ((IRQn_Type)0);
        __WFE();
    }
    *event = 0;
}

static void sense_low(unsigned pin) {
    NRF_P0->PIN_CNF[pin] = GPIO_PIN_CNF_PULL_Pullup << GPIO_PIN_CNF_PULL_Pos | GPIO_PIN_CNF_SENSE_Msk;
}

/* The argument is the pin that wakes it. */
PROGRAM(switch_off) {
    if (NRF_POWER->RESETREAS) {
        report("RESETREAS", NRF_POWER->RESETREAS);
        report("GPREGRET", NRF_POWER->GPREGRET);
        report("LATCH", NRF_P0->LATCH);
        report("OUT", NRF_P0->OUT);
        report("RAM", SECTION(2));
        report("RAM", SECTION(3));
        return;
    }
    SECTION(2) = SECTION(3) = PATTERN;
    NRF_POWER->RAM[8].POWERSET = POWER_RAM_POWER_S2RETENTION_Msk;
    NRF_POWER->GPREGRET = 0xB1;
    NRF_P0->OUTSET = NRF_P0->DIRSET = 1u << LED_PIN;
    NRF_UARTE0->PSEL.RXD = CONSOLE_PIN;
    open_console();
    sense_low(argument);
    NRF_WDT->CRV = 100;
    NRF_WDT->TASKS_START = 1;
    NRF_POWER->SYSTEMOFF = 1;
    wait_until_us(100);
    report("ran on", 1);
}

PROGRAM(switch_ram_off) {
    SECTION(2) = SECTION(3) = SECTION(4) = PATTERN;
    NRF_POWER->RAM[8].POWERSET = POWER_RAM_POWER_S3RETENTION_Msk;
    NRF_POWER->RAM[8].POWERCLR = POWER_RAM_POWER_S2POWER_Msk | POWER_RAM_POWER_S3POWER_Msk;
    SECTION(2) = PATTERN;
    NRF_POWER->RAM[8].POWERSET = POWER_RAM_POWER_S2POWER_Msk | POWER_RAM_POWER_S3POWER_Msk;
    for (unsigned number = 2; number <= 4; number++) {
        report("RAM", SECTION(number));
    }
}

PROGRAM(reset_under_watchdog) {
    report("RUNSTATUS", NRF_WDT->RUNSTATUS);
    if (!NRF_POWER->RESETREAS) {
        NRF_WDT->CRV = 99;
        NRF_WDT->TASKS_START = 1;
        wait_until_us(1000);
        NVIC_SystemReset();
    }
}

PROGRAM(calibrate_by_timer) {
    start_low_clock();
    NRF_CLOCK->INTENSET = CLOCK_INTENSET_CTTO_Msk | CLOCK_INTENSET_DONE_Msk;
    NRF_CLOCK->CTIV = 1;
    trace("CTTO", &NRF_CLOCK->EVENTS_CTTO);
    trace("DONE", &NRF_CLOCK->EVENTS_DONE);
    wait_until_us(1000);
    NRF_CLOCK->TASKS_CTSTART = 1;
    await(&NRF_CLOCK->EVENTS_CTSTARTED);
    sleep_until(&NRF_CLOCK->EVENTS_CTTO);
    WORD(0x40000C34) = 2;
    NRF_CLOCK->TASKS_CAL = 1;
    sleep_until(&NRF_CLOCK->EVENTS_DONE);
    NRF_CLOCK->TASKS_CTSTOP = 1;
    await(&NRF_CLOCK->EVENTS_CTSTOPPED);
}

/* As Zephyr has nrfx do by default. */
PROGRAM(start_crystal_in_two_stages) {
    start_low_clock();
    NRF_CLOCK->INTENSET = CLOCK_INTENSET_LFCLKSTARTED_Msk;
    NRF_CLOCK->LFCLKSRC = CLOCK_LFCLKSRC_SRC_Xtal;
    trace("LFCLKSTARTED", &NRF_CLOCK->EVENTS_LFCLKSTARTED);
    wait_until_us(1000);
    NRF_CLOCK->TASKS_LFCLKSTART = 1;
    report("LFCLKSTAT", NRF_CLOCK->LFCLKSTAT);
    sleep_until(&NRF_CLOCK->EVENTS_LFCLKSTARTED);
    report("LFCLKSTAT", NRF_CLOCK->LFCLKSTAT);
}

PROGRAM(trace_sleep) {
    trace("SLEEPENTER", &NRF_POWER->EVENTS_SLEEPENTER);
    trace("SLEEPEXIT", &NRF_POWER->EVENTS_SLEEPEXIT);
    NRF_CLOCK->INTENSET = CLOCK_INTENSET_HFCLKSTARTED_Msk;
    wait_until_us(1000);
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    sleep_until(&NRF_CLOCK->EVENTS_HFCLKSTARTED);
}

PROGRAM(work_around_errata) {
    WORD(0x40000EE4) |= 0xF;
    WORD(0x40000E00) = 1;
    WORD(0x40000638) = 1;
    WORD(0x4000568C) = 0x38148;
    WORD(0x40007640) = 1;
    WORD(0x4002F004) = 1;
    WORD(0x40029054) = 1;
}
