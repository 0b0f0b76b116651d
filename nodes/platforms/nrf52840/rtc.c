/* The node's clock: RTC1 at 32,768 Hz, whose 24 bits wrap every 512 s. */
#include "platforms/nrf52840/rtc.h"

#include "platforms/division.h"
#include "platforms/nrf52840/chip.h"
#include "platforms/phy.h"

#define COUNTER_BITS 24
#define COUNTER_MASK ((1u << COUNTER_BITS) - 1)
/* A compare needs two ticks' notice, and the counter may tick once before it is written. */
#define LEAST_TICKS 3u
#define MOST_TICKS (COUNTER_MASK - LEAST_TICKS)
/* 32 s. Nothing holds the interrupt of an overflow off for that long. */
#define OVERFLOW_COUNTED_TICKS (1u << 20)

/* 512 ticks are 15,625 us. */
#define TICKS_TO_US(ticks) ((ticks) * 15625 >> 9)
#define US_TO_TICKS(us) divide(((uint64_t)(us) << 9) + 15624, 15625)

enum { FOR_ALARM, FOR_CONSOLE, FOR_PHY, COMPARES };

static volatile uint32_t overflows;
static volatile uint64_t alarm_us = PLATFORM_NEVER;
static volatile bool is_set[COMPARES];
static void (*call_console)(void);

static uint64_t now_ticks(void) {
    uint32_t wraps, counter;
    bool has_uncounted_wrap;
    do {
        wraps = overflows;
        counter = NRF_RTC1->COUNTER;
        has_uncounted_wrap = counter < OVERFLOW_COUNTED_TICKS && NRF_RTC1->EVENTS_OVRFLW;
    } while (wraps != overflows);
    return (uint64_t)(wraps + has_uncounted_wrap) << COUNTER_BITS | counter;
}

/* Hold the lock. */
static void set_compare(unsigned channel, uint64_t now, uint64_t ticks) {
    ticks = ticks < LEAST_TICKS ? LEAST_TICKS : ticks > MOST_TICKS ? MOST_TICKS : ticks;
    NRF_RTC1->CC[channel] = (uint32_t)(now + ticks) & COUNTER_MASK;
    NRF_RTC1->EVENTS_COMPARE[channel] = 0;
    if (!is_set[channel]) {
        is_set[channel] = true;
        NRF_RTC1->INTENSET = RTC_INTENSET_COMPARE0_Msk << channel;
    }
}

static bool take_compare(unsigned channel) {
    bool fired = is_set[channel] && take_event(&NRF_RTC1->EVENTS_COMPARE[channel]);
    if (fired) {
        is_set[channel] = false;
        NRF_RTC1->INTENCLR = RTC_INTENSET_COMPARE0_Msk << channel;
    }
    return fired;
}

void RTC1_IRQHandler(void) {
    uint32_t lock = platform_lock();
    overflows += take_event(&NRF_RTC1->EVENTS_OVRFLW);
    if (take_compare(FOR_PHY)) {
        phy_on_alarm(); /* the lock keeps the PHY's other callbacks out */
    }
    platform_unlock(lock);
    if (take_compare(FOR_ALARM)) {
        alarm_us = PLATFORM_NEVER;
        platform_request_service();
    }
    if (take_compare(FOR_CONSOLE)) {
        call_console();
    }
}

void rtc_init(void (*on_console_timer)(void)) {
    call_console = on_console_timer;
    NRF_RTC1->TASKS_STOP = 0; /* erratum 20: until this write, the registers may be invalid */
    NRF_RTC1->INTENSET = RTC_INTENSET_OVRFLW_Msk;
    enable_interrupt(RTC1_IRQn, PRIORITY_DRIVER);
    NRF_RTC1->TASKS_START = 1;
}

uint64_t platform_now_us(void) {
    return TICKS_TO_US(now_ticks());
}

void platform_set_alarm(uint64_t at_us) {
    if (at_us == PLATFORM_NEVER || at_us == alarm_us) {
        return;
    }
    uint64_t at_ticks = US_TO_TICKS(at_us);
    uint32_t lock = platform_lock();
    uint64_t now = now_ticks();
    if (at_ticks <= now) {
        platform_request_service();
    } else {
        alarm_us = at_us;
        set_compare(FOR_ALARM, now, at_ticks - now);
    }
    platform_unlock(lock);
}

void phy_set_alarm(uint64_t at_us) {
    uint64_t at_ticks = US_TO_TICKS(at_us), now = now_ticks();
    set_compare(FOR_PHY, now, at_ticks > now ? at_ticks - now : 0);
}

void rtc_call_console_after(uint32_t delay_us) {
    uint32_t lock = platform_lock();
    set_compare(FOR_CONSOLE, now_ticks(), US_TO_TICKS(delay_us));
    platform_unlock(lock);
}
