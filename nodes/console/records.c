#include "console/records.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "console/framing.h"
#include "platforms/platform.h"
#include "trace/activity.h"

#define LONGEST_WAIT_US 1000000

records_batch_t records_batch;
static uint64_t oldest_us;

void records_send(void) {
    if (records_batch.used) {
        CORE_NOTE(CONSOLE_BEGINS);
        framing_write(records_batch.bytes, records_batch.used, platform_console_write);
        records_batch.used = 0;
        CORE_NOTE(WORK_ENDS);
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
    CORE_NOTE(CONSOLE_BEGINS);
    framing_write((const uint8_t *)&frame, sizeof frame.header + frame.header.size, platform_console_write);
    CORE_NOTE(WORK_ENDS);
}

void records_send_if_old(void) {
    if (records_batch.used && platform_now_us() - oldest_us >= LONGEST_WAIT_US) {
        records_send();
    }
}

void records_add(uint8_t kind, const void *body, size_t size) {
    records_add_at(platform_now_us(), kind, body, size);
}

void records_add_at(uint64_t time_us, uint8_t kind, const void *body, size_t size) {
    header_t header = {.kind = kind, .size = (uint16_t)size, .time_us = time_us};
    if (records_batch.used + sizeof header + size > CONSOLE_BATCH_BYTES) {
        records_send();
    }
    if (!records_batch.used) {
        oldest_us = header.time_us;
    }
    memcpy(records_batch.bytes + records_batch.used, &header, sizeof header);
    memcpy(records_batch.bytes + records_batch.used + sizeof header, body, size);
    atomic_signal_fence(memory_order_release); /* the controller may read the batch at any instruction */
    records_batch.used += (uint16_t)(sizeof header + size);
}

void records_add_with_tail(uint8_t kind, const void *head, size_t head_size, const void *tail,
                           size_t tail_size) {
    uint8_t body[CONSOLE_BATCH_BYTES - sizeof(header_t)];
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
