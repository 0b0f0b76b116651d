/* The console's input: lines of text, and commands from the controller. */
#pragma once

#include <stdbool.h>

#include "console/commands.h"

void console_service(void);
/* Lets the receiver turn off between inputs. */
void console_allow_sleep(bool allowed);
