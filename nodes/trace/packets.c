#include "trace/packets.h"

#include <openthread/ip6.h>
#include <openthread/platform/radio.h>
#include <string.h>

#include "mac/frame.h"
#include "openthread/libraries/hooks.h"

#define NEXT_HEADER_AT 6
#define DESTINATION_AT 24
#define PLAIN_HEAD_BYTES 72 /* IPv6's header, and enough of the rest to tell one packet from another */
#define MOST_HEAD_BYTES 128 /* the same in a multicast's tunnel */
#define MARK_BYTES 8
#define NO_SHORT_ADDRESS 0xFFFE

static TRACE_STATE bool last_frame_was_noted, serves_child;

/* Until a port counts the time of AES. */
__attribute__((weak)) void port_cipher_begins(void) {}
__attribute__((weak)) void port_cipher_ends(void) {}

static uint32_t number_of(const otMessage *message) {
    return (uint32_t)(uintptr_t)message;
}

static bool is_mesh_frame(const uint8_t *start) {
    return start[0] >> 6 == 2;
}

/* All but MLE and the like, which goes no further than a neighbour. */
static bool is_followed(const uint8_t *start) {
    const uint8_t *to = start + DESTINATION_AT;
    bool is_link_local = to[0] == 0xFE || (to[0] == 0xFF && (to[1] & 0xF) <= 2);
    return is_mesh_frame(start) ||
           (start[0] >> 4 == 6 && !(is_link_local && start[NEXT_HEADER_AT] == OT_IP6_PROTO_UDP));
}

static bool is_message_followed(const otMessage *message) {
    uint8_t start[DESTINATION_AT + 2] = {0};
    return otMessageRead(message, 0, start, sizeof start) > sizeof(uint16_t) && is_followed(start);
}

static void note_with_head(uint8_t kind, const void *fields, size_t size, const otMessage *message) {
    uint8_t body[sizeof(trace_packet_routed_t) + MOST_HEAD_BYTES] = {0}, *head = body + size;
    size_t count = otMessageRead(message, 0, head, PLAIN_HEAD_BYTES);
    if (is_followed(head)) {
        if (head[NEXT_HEADER_AT] == OT_IP6_PROTO_HOP_OPTS) {
            count = otMessageRead(message, 0, head, MOST_HEAD_BYTES);
        }
        memcpy(body, fields, size);
        trace_note(kind, body, size + count);
    }
}

void saw_packet_made(const void *message, uintptr_t, uintptr_t) {
    note_with_head(TRACE_PACKET_MADE, "", 0, message);
}

void saw_sending_fail(const void *, uintptr_t error, uintptr_t) {
    TRACE(TRACE_PACKET_NOT_MADE, trace_packet_not_made_t,
          error == OT_ERROR_NO_BUFS ? TRACE_REASON_NO_BUFFERS : TRACE_REASON_NO_ADDRESS);
}

void saw_packet_routed(const void *message, uintptr_t is_for_node, uintptr_t is_for_mesh) {
    trace_packet_routed_t note = {is_for_node != 0, is_for_mesh != 0};
    note_with_head(TRACE_PACKET_ROUTED, &note, sizeof note, message);
}

void saw_loss_injected(const void *message, uintptr_t, uintptr_t) {
    trace_packet_dropped_t note = {TRACE_REASON_PACKET_LOSS};
    note_with_head(TRACE_PACKET_DROPPED, &note, sizeof note, message);
}

void saw_wired_packet_dropped(const void *bytes, uintptr_t count, uintptr_t reason) {
    uint8_t body[sizeof(trace_packet_dropped_t) + PLAIN_HEAD_BYTES] = {(uint8_t)reason};
    count = count < PLAIN_HEAD_BYTES ? count : PLAIN_HEAD_BYTES;
    memcpy(body + sizeof(trace_packet_dropped_t), bytes, count);
    trace_note(TRACE_PACKET_DROPPED, body, sizeof(trace_packet_dropped_t) + count);
}

void saw_no_socket(const void *, uintptr_t, uintptr_t) {
    TRACE(TRACE_PACKET_DROPPED, trace_packet_dropped_t, TRACE_REASON_NO_SOCKET);
}

void saw_message_queued(const void *message, uintptr_t, uintptr_t) {
    uint8_t first = 0;
    if (is_message_followed(message) && otMessageRead(message, 0, &first, 1)) {
        TRACE(TRACE_BUFFER_HELD, trace_buffer_held_t, number_of(message), is_mesh_frame(&first));
    }
}

void saw_reassembly_begin(const void *message, uintptr_t, uintptr_t) {
    if (last_frame_was_noted && is_message_followed(message)) {
        TRACE(TRACE_BUFFER_HELD, trace_buffer_held_t, number_of(message), true);
    }
}

static uint8_t reason_at(uintptr_t point, uintptr_t error) {
    static const uint8_t reasons[] = {
        [PORT_AGED] = TRACE_REASON_QUEUED_TOO_LONG,
        [PORT_QUEUE_FULL] = TRACE_REASON_QUEUE_FULL,
        [PORT_UNROUTABLE] = TRACE_REASON_NO_ROUTE,
        [PORT_UNRESOLVED] = TRACE_REASON_QUERY_FAILED,
        [PORT_EVICTED] = TRACE_REASON_EVICTED,
        [PORT_REASSEMBLY_LATE] = TRACE_REASON_FRAGMENT_LATE,
        [PORT_REASSEMBLY_CLEARED] = TRACE_REASON_FRAGMENT_ASTRAY,
        [PORT_FRAGMENT] = TRACE_REASON_FRAGMENT_ASTRAY,
        [PORT_UNFRAGMENTED] = TRACE_REASON_MALFORMED,
        [PORT_RELAYED] = TRACE_REASON_MALFORMED,
        [PORT_HOPS_USED] = TRACE_REASON_HOP_LIMIT,
    };
    return error == OT_ERROR_NO_BUFS    ? TRACE_REASON_NO_BUFFERS
           : error == OT_ERROR_NO_ROUTE ? TRACE_REASON_NO_ROUTE
           : error == OT_ERROR_PARSE    ? TRACE_REASON_MALFORMED
                                        : reasons[point];
}

void saw_message_dropped(const void *message, uintptr_t point, uintptr_t error) {
    if (is_message_followed(message)) {
        TRACE(TRACE_BUFFER_DROPPED, trace_buffer_dropped_t, number_of(message), reason_at(point, error));
    }
    if (point == PORT_REASSEMBLY_LATE || point == PORT_REASSEMBLY_CLEARED) {
        saw_message_freed(message, 0, 0);
    }
}

void saw_message_freed(const void *message, uintptr_t, uintptr_t) {
    if (is_message_followed(message)) {
        TRACE(TRACE_BUFFER_FREED, trace_buffer_freed_t, number_of(message));
    }
}

void saw_forwarding_stop(const void *, uintptr_t, uintptr_t) {
    trace_note(TRACE_FORWARDING_STOPPED, "", 0);
}

static bool is_secured_data(const otRadioFrame *frame) {
    return frame && frame->mLength > MARK_BYTES + FRAME_MIC_BYTES + FRAME_FCS_BYTES &&
           (frame->mPsdu[0] & 7) == FRAME_DATA && frame->mPsdu[0] & FRAME_SECURED;
}

static uint32_t word_before_fcs(const otRadioFrame *frame, unsigned distance) {
    uint32_t word;
    memcpy(&word, frame->mPsdu + frame->mLength - FRAME_FCS_BYTES - distance, sizeof word);
    return word;
}

static uint32_t mark_of(const otRadioFrame *frame) {
    return word_before_fcs(frame, FRAME_MIC_BYTES + MARK_BYTES) * 0x9E3779B1u +
           word_before_fcs(frame, FRAME_MIC_BYTES + MARK_BYTES / 2);
}

void saw_child_served(const void *, uintptr_t, uintptr_t) {
    serves_child = true;
}

void saw_frame_built(const void *subject, uintptr_t carried, uintptr_t range) {
    const otRadioFrame *frame = subject;
    const otMessage *message = (const otMessage *)carried;
    trace_frame_built_t note = {.is_indirect = serves_child};
    serves_child = false;
    frame_header_t header;
    if (message && is_secured_data(frame) && is_message_followed(message) &&
        frame_parse(frame->mPsdu, (uint8_t)frame->mLength, &header)) {
        note.buffer = number_of(message);
        note.offset = (uint16_t)range;
        note.end = (uint16_t)(range >> 16);
        note.whole_bytes = otMessageGetLength(message);
        note.destination =
            header.destination.size == 2 ? (uint16_t)header.destination.value : NO_SHORT_ADDRESS;
        note.mark = mark_of(frame);
    }
    trace_note(TRACE_FRAME_BUILT, &note, sizeof note);
}

void saw_frame_finished(const void *subject, uintptr_t error, uintptr_t is_indirect) {
    const otRadioFrame *frame = subject;
    if (is_secured_data(frame)) {
        TRACE(TRACE_FRAME_FINISHED, trace_frame_finished_t,
              error == OT_ERROR_NONE                     ? TRACE_SENDING_SENT
              : error == OT_ERROR_CHANNEL_ACCESS_FAILURE ? TRACE_SENDING_BUSY
                                                         : TRACE_SENDING_NO_ACK,
              (uint8_t)(is_indirect ? 0 : frame->mInfo.mTxInfo.mMaxFrameRetries + 1));
    }
}

void saw_frame_taken(const void *frame, uintptr_t, uintptr_t) {
    if ((last_frame_was_noted = is_secured_data(frame))) {
        TRACE(TRACE_FRAME_TAKEN, trace_frame_taken_t, word_before_fcs(frame, FRAME_MIC_BYTES),
              mark_of(frame));
    }
}

void saw_frame_refused(const void *frame, uintptr_t error, uintptr_t) {
    if (is_secured_data(frame)) {
        TRACE(TRACE_FRAME_REFUSED, trace_frame_refused_t, word_before_fcs(frame, FRAME_MIC_BYTES),
              error == OT_ERROR_SECURITY || error == OT_ERROR_DUPLICATED     ? TRACE_REASON_INSECURE
              : error == OT_ERROR_UNKNOWN_NEIGHBOR || error == OT_ERROR_DROP ? TRACE_REASON_NOT_A_NEIGHBOUR
                                                                             : TRACE_REASON_NOT_TAKEN);
    }
}

void saw_frame_dropped(const void *, uintptr_t point, uintptr_t error) {
    if (last_frame_was_noted) {
        TRACE(TRACE_FRAME_DROPPED, trace_frame_dropped_t, reason_at(point, error));
    }
}
