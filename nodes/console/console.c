#include "console/console.h"

#include <string.h>

#include "console/framing.h"
#include "console/records.h"
#include "platforms/platform.h"
#include "support/timers.h"
#include "trace/activity.h"

/* A program sends its frames back to back; a person needs time to type. */
#define LINGER_AFTER_FRAME_US 10000
#define LINGER_AFTER_TEXT_US 5000000

static void close_receiver(void *unused);

static frame_reader_t reader;
static char line[384];
static size_t line_size;
static bool line_overflowed, may_sleep, closing;
static node_timer_t close_timer = {.fire = close_receiver};

static void close_receiver(void *unused) {
    (void)unused;
    closing = false;
    if (may_sleep) {
        platform_console_close();
    }
}

static void read_text(uint8_t byte) {
    static const uint8_t too_long[] = "Error: the line is too long\r\n";
    if (byte == '\r' || byte == '\n') {
        line[line_size] = '\0';
        if (line_overflowed) {
            platform_console_write(too_long, sizeof too_long - 1);
        } else if (line_size) {
            console_on_line(line);
        }
        line_size = 0;
        line_overflowed = false;
    } else if (byte == '\b' || byte == 0x7F) {
        line_size -= line_size > 0;
    } else if (line_size == sizeof line - 1) {
        line_overflowed = true;
    } else if (byte != CONSOLE_WAKE_BYTE) {
        line[line_size++] = (char)byte;
    }
}

static void run_command(void) {
    header_t header;
    memcpy(&header, reader.content, sizeof header);
    if (reader.size != sizeof header + header.size) {
        return;
    }
    uint8_t error = console_on_command(header.kind, reader.content + sizeof header, header.size);
    if (header.time_us) {
        RECORD(KIND_ANSWER, answer_t, .stamp = header.time_us, .error = error);
    }
    if (header.time_us || header.kind == KIND_FLUSH) {
        records_send();
    }
}

void console_service(void) {
    uint32_t linger_us = 0;
    for (int byte; (byte = platform_console_read()) >= 0;) {
        if (!linger_us) {
            CORE_NOTE(CONSOLE_BEGINS);
        }
        frame_reading_t reading = framing_read(&reader, (uint8_t)byte);
        if (reading == READ_TEXT) {
            read_text((uint8_t)byte);
        } else if (reading == READ_WHOLE_FRAME) {
            run_command();
        }
        linger_us = reading == READ_WHOLE_FRAME ? LINGER_AFTER_FRAME_US : LINGER_AFTER_TEXT_US;
    }
    if (linger_us) {
        CORE_NOTE(WORK_ENDS);
    }
    if (may_sleep && (linger_us || (!closing && platform_console_is_open()))) {
        closing = true;
        timers_start(&close_timer, platform_now_us() + (linger_us ? linger_us : LINGER_AFTER_TEXT_US));
    }
}

void console_allow_sleep(bool allowed) {
    may_sleep = allowed;
}
