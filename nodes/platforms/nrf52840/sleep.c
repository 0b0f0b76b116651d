/* The core's sleep, and a count of the time between: TIMER4 runs only while the core is awake.
 *
 * The RTC is too coarse for this, as most wake-ups are shorter than its tick and start on one.
 */
#include "platforms/nrf52840/sleep.h"

#include "platforms/nrf52840/chip.h"

#define TICKS_PER_US 16 /* 32 bits last for 268 s without a sleep */

static bool is_counted;
static uint64_t earlier_ticks;

/* As little as possible lies between the capture and the start, for that time is not counted. */
void sleep_until_interrupt(void) {
    __DSB();
    if (!is_counted) {
        __WFI();
        return;
    }
    NRF_TIMER4->TASKS_CAPTURE[0] = 1;
    NRF_TIMER4->TASKS_SHUTDOWN = 1; /* erratum 78: a timer that is only stopped still draws current */
    __WFI();
    NRF_TIMER4->TASKS_CLEAR = 1;
    NRF_TIMER4->TASKS_START = 1;
    earlier_ticks += NRF_TIMER4->CC[0];
}

uint64_t sleep_busy_us(void) {
    if (!is_counted) {
        is_counted = true;
        NRF_TIMER4->PRESCALER = 0;
        NRF_TIMER4->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
        NRF_TIMER4->TASKS_START = 1;
    }
    NRF_TIMER4->TASKS_CAPTURE[0] = 1;
    return (earlier_ticks + NRF_TIMER4->CC[0]) / TICKS_PER_US;
}
