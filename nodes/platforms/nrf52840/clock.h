/* The two crystals. */
#pragma once

#include <stdbool.h>

typedef enum { CLOCK_FOR_RADIO = 1, CLOCK_FOR_CONSOLE = 2 } clock_user_t;

/* `on_stable` is called from an interrupt, each time that the 32 MHz crystal has started. */
void clock_init(void (*on_stable)(void));
/* Starts the 32 MHz crystal, which runs until its last user has released it. */
void clock_request(clock_user_t user);
void clock_release(clock_user_t user);
bool clock_is_stable(void);

void CLOCK_POWER_IRQHandler(void);
