#pragma once

#include "platforms/nrf52840/sleep.h"
#include "platforms/platform.h"

__attribute__((noreturn)) void contexts_start(void);
void PendSV_Handler(void);

/* A masked interrupt still ends WFI, so none can slip in between the test and the sleep. */
#define SLEEP_UNTIL(condition)                                                                               \
    for (bool met = false; !met;) {                                                                          \
        uint32_t held = platform_lock();                                                                     \
        met = (condition);                                                                                   \
        if (!met) {                                                                                          \
            sleep_until_interrupt();                                                                         \
        }                                                                                                    \
        platform_unlock(held);                                                                               \
    }
