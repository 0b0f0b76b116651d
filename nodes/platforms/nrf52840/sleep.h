#pragma once

#include <stdint.h>

void sleep_init(void);

/* Hold the lock for these. */
void sleep_until_interrupt(void);
/* How long the core has been awake since boot. */
uint64_t sleep_busy_us(void);
