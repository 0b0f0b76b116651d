#include "workloads/core/sockets.h"

#include "trace/messages.h"

const dtls_layer_t *sockets_dtls;

net_udp_t *sockets_open_client(flow_t *flow, uint16_t peer_port, net_receiver_t receive, void *context) {
    uint16_t port = PLAN(flow)->port;
    return PLAN(flow)->is_secure ? sockets_dtls->open(flow, port, peer_port, receive, context)
                                 : net_udp_open(port, receive, context);
}

net_udp_t *sockets_open_server(flow_t *flow, uint16_t port, net_receiver_t receive, void *context) {
    return PLAN(flow)->is_secure ? sockets_dtls->open(flow, port, 0, receive, context)
                                 : net_udp_open(port, receive, context);
}

bool sockets_are_ready(flow_t *flow, node_timer_t *when_ready) {
    return !flow->dtls || sockets_dtls->is_ready(flow->dtls, when_ready);
}

void sockets_send(flow_t *flow, net_udp_t *udp, const net_peer_t *peer, const uint8_t *bytes, size_t count,
                  node_timer_t *when_sent) {
    if (flow->dtls) {
        sockets_dtls->send(flow->dtls, peer, bytes, count, when_sent);
    } else {
        trace_observe(flow, false, 0, saw_datagram_come);
        net_udp_send(udp, peer, bytes, count, when_sent);
    }
}

bool sockets_datagram_was_secure(void) {
    return sockets_dtls && sockets_dtls->is_receiving();
}

void sockets_reply(const uint8_t *bytes, size_t count) {
    (sockets_datagram_was_secure() ? sockets_dtls->reply : net_udp_reply)(bytes, count);
}
