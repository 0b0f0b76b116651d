/* Programs that turn one thing on, or none, and then sleep. */
#include "bench.h"

#define SPARE_PAGE 0xF0000

static void stop_bench(void) {
    NRF_TIMER2->TASKS_SHUTDOWN = NRF_TIMER3->TASKS_SHUTDOWN = NRF_TIMER4->TASKS_SHUTDOWN = 1;
    NRF_POWER->DCDCEN = 1;
}

PROGRAM(rest) {
    stop_bench();
}

/* The argument is the prescaler. */
PROGRAM(run_timer) {
    stop_bench();
    NRF_TIMER0->PRESCALER = argument;
    NRF_TIMER0->TASKS_START = 1;
}

PROGRAM(run_timer_on_crystal) {
    run_timer(argument);
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
}

/* The argument is ENABLE. */
PROGRAM(open_receiver) {
    static uint8_t input[4];
    stop_bench();
    NRF_UARTE0->RXD.PTR = (uint32_t)input;
    NRF_UARTE0->RXD.MAXCNT = sizeof input;
    NRF_UARTE0->ENABLE = argument;
    NRF_UARTE0->TASKS_STARTRX = 1;
}

/* The argument is DCDCEN. */
PROGRAM(compute) {
    stop_bench();
    NRF_POWER->DCDCEN = argument;
    for (volatile uint32_t count = 0;; count++) {
    }
}

/* The argument is DCDCEN. */
PROGRAM(listen) {
    stop_bench();
    NRF_POWER->DCDCEN = argument;
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    NRF_RADIO->MODE = RADIO_MODE_MODE_Ieee802154_250Kbit;
    NRF_RADIO->FREQUENCY = 80;
    NRF_RADIO->TASKS_RXEN = 1;
}

PROGRAM(await_edge) {
    stop_bench();
    NRF_GPIOTE->CONFIG[3] = GPIOTE_CONFIG_MODE_Event | GPIOTE_CONFIG_POLARITY_Msk;
}

PROGRAM(erase) {
    stop_bench();
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Een;
    NRF_NVMC->ERASEPAGE = SPARE_PAGE;
}

/* The argument is a bit for each block of RAM that is retained. */
PROGRAM(switch_off) {
    stop_bench();
    for (unsigned block = 0; block < 9; block++) {
        NRF_POWER->RAM[block].POWERSET = argument >> block & 1 ? 0xFFFF0000 : 0;
    }
    NRF_POWER->SYSTEMOFF = 1;
}

PROGRAM(switch_half_of_ram_off) {
    stop_bench();
    NRF_POWER->RAM[8].POWERCLR = 0x3C;
}

PROGRAM(start_adc) {
    stop_bench();
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    NRF_SAADC->RESULT.PTR = 0x20010000;
    NRF_SAADC->RESULT.MAXCNT = 1;
    NRF_SAADC->ENABLE = 1;
    NRF_SAADC->TASKS_START = 1;
}

PROGRAM(modulate) {
    stop_bench();
    NRF_PWM0->SEQ[0].PTR = 0x20010000;
    NRF_PWM0->SEQ[0].CNT = 1;
    NRF_PWM0->ENABLE = 1;
    NRF_PWM0->TASKS_SEQSTART[0] = 1;
}
