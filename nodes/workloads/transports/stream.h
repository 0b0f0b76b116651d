/* What the two ends of a TCP or HTTP flow share. */
#pragma once

#include "workloads/core/flows.h"

#define STREAM_LEAST_BUFFER_BYTES 128 /* for an end that sends or receives only HTTP's head, or nothing */

static inline net_tcp_settings_t stream_settings(const start_flow_t *plan) {
    bool is_shared = plan->transport == TRANSPORT_HTTP && !plan->is_source; /* it may serve another flow */
    bool sends = plan->is_source || plan->reply_bytes || is_shared;
    bool receives = !plan->is_source || plan->reply_bytes;
    return (net_tcp_settings_t){plan->segment_bytes,
                                sends ? plan->send_window_bytes : STREAM_LEAST_BUFFER_BYTES,
                                receives ? plan->receive_window_bytes : STREAM_LEAST_BUFFER_BYTES};
}

/* How much of `left_bytes` the next write can take. */
static inline size_t stream_piece(net_tcp_t *tcp, uint32_t left_bytes) {
    size_t size = net_tcp_room(tcp) < left_bytes ? net_tcp_room(tcp) : left_bytes;
    return size < sizeof flows_scratch ? size : sizeof flows_scratch;
}

static inline void stream_write_piece(net_tcp_t *tcp, size_t size, uint32_t left_bytes) {
    net_tcp_write(tcp, flows_scratch, size, size < left_bytes && size < net_tcp_room(tcp));
}
