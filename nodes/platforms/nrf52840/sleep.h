#pragma once

#include <stdint.h>

/* Hold the lock for these. */
void sleep_until_interrupt(void);
/* How long the core has been awake since the first call. Only a board is asked, so only a board counts. */
uint64_t sleep_busy_us(void);
