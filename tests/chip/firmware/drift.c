/* Each prints a line when its timer has counted another ten seconds. */
#include "bench.h"

#define PERIOD_S 10

static void tell(void) {
    NRF_RTC1->EVENTS_COMPARE[0] = NRF_TIMER0->EVENTS_COMPARE[0] = 0;
    NRF_RTC1->CC[0] += PERIOD_S * 32768;
    report("fired", 1);
    flush();
}

PROGRAM(wait_on_rtc) {
    on_exception = tell;
    NRF_RTC1->CC[0] = PERIOD_S * 32768;
    NRF_RTC1->INTENSET = RTC_INTENSET_COMPARE0_Msk;
    NVIC_EnableIRQ(RTC1_IRQn);
    start_low_clock();
    NRF_RTC1->TASKS_START = 1;
}

PROGRAM(wait_on_timer) {
    on_exception = tell;
    NRF_TIMER0->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_TIMER0->CC[0] = PERIOD_S * 1000000;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE0_CLEAR_Msk;
    NRF_TIMER0->INTENSET = TIMER_INTENSET_COMPARE0_Msk;
    NVIC_EnableIRQ(TIMER0_IRQn);
    NRF_TIMER0->TASKS_START = 1;
}

PROGRAM(wait_on_watchdog) {
    NRF_WDT->CRV = PERIOD_S * 32768 - 1;
    NRF_WDT->TASKS_START = 1;
}
