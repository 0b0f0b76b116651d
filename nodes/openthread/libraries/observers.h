/* Where patch.cmake lets nodes/trace/packets.c look at what OpenThread does with packets. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void port_observer_t(const void *subject, uintptr_t first, uintptr_t second);

/* As nodes/trace/trace.h has it, which the libraries are built without. */
void trace_observe(const void *subject, uintptr_t first, uintptr_t second, port_observer_t *observer);

#ifdef PORT_SEES_NOTHING
#define PORT_SEE(...)
#else
#define PORT_SEE(what, subject, first, second)                                                               \
    trace_observe(subject, (uintptr_t)(first), (uintptr_t)(second), saw_##what)
#endif

/* The points at which it gives up a message or a frame */
enum {
    PORT_AGED,
    PORT_QUEUE_FULL,
    PORT_UNROUTABLE,
    PORT_UNRESOLVED,
    PORT_EVICTED,
    PORT_REASSEMBLY_LATE,
    PORT_REASSEMBLY_CLEARED,
    PORT_FRAGMENT,
    PORT_UNFRAGMENTED,
    PORT_RELAYED,
    PORT_HOPS_USED,
};

/* Each takes a message, and then: */
port_observer_t saw_packet_made;
port_observer_t saw_packet_routed; /* whether it is for this node, and whether for the mesh */
port_observer_t saw_message_queued;
port_observer_t saw_reassembly_begin;
port_observer_t saw_message_dropped; /* the point, and the error */
port_observer_t saw_message_freed;

/* Each takes a frame, and then: */
port_observer_t saw_frame_built;    /* its message if it has one, and where in that it starts | ends << 16 */
port_observer_t saw_frame_finished; /* the error, and whether it was for a sleepy child */
port_observer_t saw_frame_taken;
port_observer_t saw_frame_refused; /* the error */

/* These have no subject. */
port_observer_t saw_frame_dropped; /* the point, and the error */
port_observer_t saw_sending_fail;  /* the error */
port_observer_t saw_no_socket;
port_observer_t saw_child_served; /* the next frame is for a sleepy child */
port_observer_t saw_forwarding_stop;

#ifdef __cplusplus
}
#endif
