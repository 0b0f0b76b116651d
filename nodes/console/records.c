#include "console/records.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "console/framing.h"
#include "platforms/platform.h"

#define LONGEST_WAIT_US 1000000

static uint8_t batch[512];
static size_t used;
static uint64_t oldest_us;

void records_send(void) {
    if (used) {
        framing_write(batch, used, platform_console_write);
        used = 0;
    }
}

void records_send_alone(uint8_t kind, const void *head, size_t head_size, const void *tail,
                        size_t tail_size) {
    static struct __attribute__((packed)) {
        header_t header;
        uint8_t body[CONSOLE_MAX_PACKET_BYTES];
    } frame;
    frame.header = (header_t){.kind = kind, .size = (uint16_t)(head_size + tail_size)};
    memcpy(frame.body, head, head_size);
    memcpy(frame.body + head_size, tail, tail_size);
    framing_write((const uint8_t *)&frame, sizeof frame.header + frame.header.size, platform_console_write);
}

void records_send_if_old(void) {
    if (used && platform_now_us() - oldest_us >= LONGEST_WAIT_US) {
        records_send();
    }
}

void records_add(uint8_t kind, const void *body, size_t size) {
    records_add_at(platform_now_us(), kind, body, size);
}

void records_add_at(uint64_t time_us, uint8_t kind, const void *body, size_t size) {
    header_t header = {.kind = kind, .size = (uint16_t)size, .time_us = time_us};
    if (used + sizeof header + size > sizeof batch) {
        records_send();
    }
    if (!used) {
        oldest_us = header.time_us;
    }
    memcpy(batch + used, &header, sizeof header);
    memcpy(batch + used + sizeof header, body, size);
    used += sizeof header + size;
}

void records_add_with_tail(uint8_t kind, const void *head, size_t head_size, const void *tail,
                           size_t tail_size) {
    uint8_t body[sizeof batch - sizeof(header_t)];
    memcpy(body, head, head_size);
    memcpy(body + head_size, tail, tail_size);
    records_add(kind, body, head_size + tail_size);
}

void records_fail(const void *address, const char *format, ...) {
    struct __attribute__((packed)) {
        failed_t head;
        char reason[160];
    } record = {.head.address = platform_code_address(address)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(record.reason, sizeof record.reason, format, arguments);
    va_end(arguments);
    records_add(KIND_FAILED, &record, sizeof record.head + strlen(record.reason));
    records_send();
    platform_halt();
}
