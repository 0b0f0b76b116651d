#include "platforms/nrf52840/clock.h"

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/contexts.h"

#define CRYSTAL_IS_RUNNING (CLOCK_HFCLKSTAT_SRC_Msk | CLOCK_HFCLKSTAT_STATE_Msk)

static unsigned users;
static void (*tell_stable)(void);

void CLOCK_POWER_IRQHandler(void) {
    if (take_event(&NRF_CLOCK->EVENTS_HFCLKSTARTED)) {
        tell_stable();
    }
    take_event(&NRF_CLOCK->EVENTS_LFCLKSTARTED);
}

void clock_init(void (*on_stable)(void)) {
    tell_stable = on_stable;
    NRF_CLOCK->INTENSET = CLOCK_INTENSET_HFCLKSTARTED_Msk | CLOCK_INTENSET_LFCLKSTARTED_Msk;
    enable_interrupt(CLOCK_POWER_IRQn, PRIORITY_PHY);
    NRF_CLOCK->LFCLKSRC = CLOCK_LFCLKSRC_SRC_Xtal;
    NRF_CLOCK->TASKS_LFCLKSTART = 1;
    SLEEP_UNTIL(NRF_CLOCK->LFCLKSTAT == (CLOCK_LFCLKSTAT_STATE_Msk | CLOCK_LFCLKSTAT_SRC_Xtal));
}

void clock_request(clock_user_t user) {
    uint32_t lock = platform_lock();
    if (!users) {
        NRF_CLOCK->TASKS_HFCLKSTART = 1;
    }
    users |= user;
    platform_unlock(lock);
}

void clock_release(clock_user_t user) {
    uint32_t lock = platform_lock();
    if (users == user) {
        NRF_CLOCK->TASKS_HFCLKSTOP = 1;
    }
    users &= ~user;
    platform_unlock(lock);
}

bool clock_is_stable(void) {
    return (NRF_CLOCK->HFCLKSTAT & CRYSTAL_IS_RUNNING) == CRYSTAL_IS_RUNNING;
}
