/* Records for the controller: stamped when they are made, and sent in batches. */
#pragma once

#include <stddef.h>

#include "console_messages.h"

/* RECORD(KIND_CORRUPTED, corrupted_t, .flow = 3) */
#define RECORD(kind, type, ...) records_add(kind, &(type){__VA_ARGS__}, sizeof(type))

/* A script's figures so far include what waits here, which the controller reads without waking the node. */
typedef struct {
    uint16_t used;
    uint8_t bytes[CONSOLE_BATCH_BYTES];
} records_batch_t;

extern records_batch_t records_batch;

void records_add(uint8_t kind, const void *body, size_t size);
void records_add_at(uint64_t time_us, uint8_t kind, const void *body, size_t size);
void records_add_with_tail(uint8_t kind, const void *head, size_t head_size, const void *tail,
                           size_t tail_size);
void records_send(void);
/* In a frame of its own, at once, for a reader that gives no answer. */
void records_send_alone(uint8_t kind, const void *head, size_t head_size, const void *tail, size_t tail_size);
/* Sends a batch that has waited long enough. A batch never wakes the node by itself. */
void records_send_if_old(void);

/* Reports why the firmware cannot go on, and halts it. */
__attribute__((noreturn)) void records_fail(const void *address, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
