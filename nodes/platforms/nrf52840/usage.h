/* A board's own count of its radio's time and frames. */
#pragma once

#include "console_messages.h"

/* Until the controller asks for a report, counting costs nothing. */
extern bool usage_is_counted;
extern spent_t usage_totals;

void usage_count_radio(bool is_on);
void usage_count_frame(const uint8_t *psdu, uint8_t length);
