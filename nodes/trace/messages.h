/* Observers of the workloads, by which the air knows the messages that each packet carries. */
#pragma once

#include "trace/trace.h"
#include "trace_notes.h"

/* Each takes the flow, and then: */
trace_observer_t saw_message_made;      /* its sequence */
trace_observer_t saw_messages_released; /* how many from the queue's front */
trace_observer_t saw_front_crowded_out;
trace_observer_t saw_message_read;  /* its sequence */
trace_observer_t saw_queue_loaded;  /* the offset from the queue's front, and the count of bytes */
trace_observer_t saw_datagram_come; /* whether it is aside from the messages, as a handshake is */

typedef struct {
    uint32_t sequence, offset;
} reply_place_t;
trace_observer_t saw_reply_loaded; /* a reply_place_t *, and the count of bytes */

trace_observer_t saw_packet_not_made; /* no subject; the reason */
trace_observer_t saw_stream_cleared;  /* the connection */
trace_observer_t saw_stream_written;  /* the connection; the count of bytes */
