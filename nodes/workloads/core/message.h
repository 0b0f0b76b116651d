/* A message is its sequence number, then a pattern that follows from that number, its flow and its direction.
 */
#pragma once

#include "workloads/core/flows.h"

typedef struct {
    uint32_t offset, sequence;
    bool is_wrong;
} message_reader_t;

/* Part of a message, or of the reply to one. */
void message_write(const flow_t *flow, uint32_t sequence, bool is_reply, uint32_t offset, uint8_t *bytes,
                   size_t count);

/* Checks messages, or at the source their replies, in pieces of any size, and records what it finds. Returns
 * whether one came to its end intact; `reader->sequence` is then its number. */
bool message_read(const flow_t *flow, message_reader_t *reader, const uint8_t *bytes, size_t count);
