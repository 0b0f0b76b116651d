#include "workloads/core/message.h"

#include <string.h>

#include "console/records.h"
#include "support/payload.h"
#include "trace/messages.h"
#include "workloads/core/transport.h"

#define NUMBER_BYTES 4u
#define PROGRESS_BYTES 4096u

static uint32_t key(const flow_t *flow, uint32_t sequence, bool is_reply) {
    return (sequence << 1 | is_reply) + PLAN(flow)->flow * 0x9E3779B9u;
}

void message_write(const flow_t *flow, uint32_t sequence, bool is_reply, uint32_t offset, uint8_t *bytes,
                   size_t count) {
    if (flow->page) {
        memcpy(bytes, flow->page + offset, count);
        return;
    }
    if (is_reply) {
        trace_observe(flow, (uintptr_t)&(reply_place_t){sequence, offset}, count, saw_reply_loaded);
    }
    for (; count && offset < NUMBER_BYTES; count--) {
        *bytes++ = (uint8_t)(sequence >> 8 * offset++);
    }
    payload_fill(bytes, count, key(flow, sequence, is_reply), offset);
}

static void report(const flow_t *flow, const message_reader_t *reader) {
    const start_flow_t *plan = PLAN(flow);
    if (reader->is_wrong) {
        RECORD(KIND_CORRUPTED, corrupted_t, .flow = plan->flow);
    } else if (!plan->every_us) {
        RECORD(KIND_STREAM_RECEIVED, stream_received_t, .flow = plan->flow, .size_bytes = plan->size_bytes);
    } else if (plan->is_source ? !flows_is_to_group(flow) : !plan->reply_bytes) {
        trace_observe(flow, reader->sequence, 0, saw_message_read);
        RECORD(KIND_MESSAGE_DELIVERED, message_delivered_t, .flow = plan->flow, .sequence = reader->sequence);
    }
}

static void store(const flow_t *flow, message_reader_t *reader, const uint8_t *bytes, size_t count) {
    while (count--) {
        flow->sealed_bytes[reader->offset++] = *bytes++;
        if (reader->offset == PLAN(flow)->size_bytes) {
            stored_t head = {.flow = PLAN(flow)->flow};
            records_add_with_tail(KIND_STORED, &head, sizeof head, flow->sealed_bytes, reader->offset);
            reader->offset = 0;
        }
    }
}

bool message_read(const flow_t *flow, message_reader_t *reader, const uint8_t *bytes, size_t count) {
    const start_flow_t *plan = PLAN(flow);
    if (plan->is_sealed && !plan->is_source) {
        store(flow, reader, bytes, count);
        return false;
    }
    bool is_reply = plan->is_source && !transport_of(flow)->echoes;
    uint32_t size = is_reply ? plan->reply_bytes : plan->size_bytes;
    bool has_ended = false;
    while (count && size) {
        if (!reader->offset) {
            *reader = (message_reader_t){0};
        }
        for (; count && reader->offset < NUMBER_BYTES; count--) {
            reader->sequence |= (uint32_t)*bytes++ << 8 * reader->offset++;
        }
        size_t part = count < size - reader->offset ? count : size - reader->offset;
        reader->is_wrong |=
            !payload_matches(bytes, part, key(flow, reader->sequence, is_reply), reader->offset);
        bytes += part;
        count -= part;
        reader->offset += (uint32_t)part;
        if (reader->offset == size) {
            reader->offset = 0;
            report(flow, reader);
            has_ended = !reader->is_wrong;
        } else if (plan->is_counted && !plan->is_source && reader->offset % PROGRESS_BYTES < part &&
                   !reader->is_wrong) {
            RECORD(KIND_MESSAGE_PROGRESS, message_progress_t, .flow = plan->flow,
                   .sequence = reader->sequence, .size_bytes = reader->offset);
        }
    }
    return has_ended;
}
