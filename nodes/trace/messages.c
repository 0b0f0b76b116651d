#include "trace/messages.h"

#include "workloads/core/flows.h"

static uint32_t queued_sequence(const flow_t *flow, uintptr_t index) {
    return flow->sequences[(flow->front + index) % PLAN(flow)->queue];
}

void saw_message_made(const void *subject, uintptr_t sequence, uintptr_t) {
    const flow_t *flow = subject;
    if (PLAN(flow)->every_us) {
        TRACE(TRACE_MESSAGE_MADE, trace_message_made_t, PLAN(flow)->flow, (uint32_t)sequence);
    }
}

void saw_messages_released(const void *subject, uintptr_t count, uintptr_t) {
    const flow_t *flow = subject;
    for (uintptr_t index = 0; PLAN(flow)->every_us && index < count; index++) {
        TRACE(TRACE_MESSAGE_RELEASED, trace_message_released_t, PLAN(flow)->flow,
              queued_sequence(flow, index), false);
    }
}

void saw_front_crowded_out(const void *subject, uintptr_t, uintptr_t) {
    const flow_t *flow = subject;
    TRACE(TRACE_MESSAGE_RELEASED, trace_message_released_t, PLAN(flow)->flow, queued_sequence(flow, 0), true);
}

void saw_message_read(const void *subject, uintptr_t sequence, uintptr_t) {
    const flow_t *flow = subject;
    TRACE(TRACE_MESSAGE_READ, trace_message_read_t, PLAN(flow)->flow, (uint32_t)sequence);
}

void saw_queue_loaded(const void *subject, uintptr_t offset, uintptr_t count) {
    const flow_t *flow = subject;
    uint32_t size = PLAN(flow)->size_bytes;
    for (uintptr_t part; PLAN(flow)->every_us && count; offset += part, count -= part) {
        part = count < size - offset % size ? count : size - offset % size;
        TRACE(TRACE_PIECE_LOADED, trace_piece_loaded_t, PLAN(flow)->flow,
              queued_sequence(flow, offset / size), false, (uint32_t)(offset % size), (uint16_t)part, size);
    }
}

void saw_reply_loaded(const void *subject, uintptr_t where, uintptr_t count) {
    const flow_t *flow = subject;
    const reply_place_t *place = (const reply_place_t *)where;
    if (count) {
        TRACE(TRACE_PIECE_LOADED, trace_piece_loaded_t, PLAN(flow)->flow, place->sequence, true,
              place->offset, (uint16_t)count, PLAN(flow)->reply_bytes);
    }
}

void saw_datagram_come(const void *subject, uintptr_t is_aside, uintptr_t) {
    const flow_t *flow = subject;
    TRACE(TRACE_DATAGRAM_COMES, trace_datagram_comes_t, PLAN(flow)->flow, is_aside != 0);
}

void saw_packet_not_made(const void *, uintptr_t reason, uintptr_t) {
    TRACE(TRACE_PACKET_NOT_MADE, trace_packet_not_made_t, (uint8_t)reason);
}

void saw_stream_cleared(const void *connection, uintptr_t, uintptr_t) {
    TRACE(TRACE_STREAM_CLEARED, trace_stream_cleared_t, (uint32_t)(uintptr_t)connection);
}

void saw_stream_written(const void *connection, uintptr_t count, uintptr_t) {
    TRACE(TRACE_STREAM_WRITTEN, trace_stream_written_t, (uint32_t)(uintptr_t)connection, (uint16_t)count);
}
