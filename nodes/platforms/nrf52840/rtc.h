#pragma once

#include <stdint.h>

void rtc_init(void (*on_console_timer)(void));
void rtc_call_console_after(uint32_t delay_us);

void RTC1_IRQHandler(void);
