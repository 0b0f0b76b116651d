#include <openthread/cli.h>
#include <stdio.h>

#include "console/console.h"
#include "openthread/port.h"
#include "platforms/platform.h"

static int print(void *, const char *format, va_list arguments) {
    static char text[512];
    int size = vsnprintf(text, sizeof text, format, arguments);
    if (size > 0) {
        platform_console_write((uint8_t *)text, (size_t)size < sizeof text ? (size_t)size : sizeof text - 1);
    }
    return size;
}

void port_cli_init(otInstance *instance) {
    otCliInit(instance, print, NULL);
}

void console_on_line(char *line) {
    otCliOutputFormat("%s\r\n", line); /* so that a log shows what was asked */
    otCliInputLine(line);
}
