/* A side channel between the ends of a sealed flow, for keys and revocations. A note is a confirmable CoAP
 * POST in blocks, each sent until it is acknowledged. A block may arrive twice.
 */
#pragma once

#include "workloads/core/flows.h"
#include "workloads/note_handler.h"

typedef struct note {
    flow_t *flow; /* NULL when it is free */
    const uint8_t *bytes;
    size_t size;
    uint16_t number, id;
    uint8_t block;
    uint32_t timeout_us;
    node_timer_t timer;
    struct note *next;
} note_t;

bool notes_start(void);
/* The note and its bytes must stay until it is free again. */
void notes_send(note_t *note, flow_t *flow, const uint8_t *bytes, size_t size, uint64_t at_us);
