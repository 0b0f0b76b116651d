/* What the console's input calls up into. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* As OpenThread numbers its errors. */
enum { COMMAND_DONE = 0, COMMAND_NO_ROOM = 3, COMMAND_INVALID = 7, COMMAND_UNKNOWN = 35 };

/* The application defines these. A command returns 0, or the error for its answer. */
void console_on_line(char *line);
uint8_t console_on_command(uint8_t kind, const void *body, size_t size);
