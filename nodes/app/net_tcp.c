/* TCP for the workloads, on TCPlp. */
#include <assert.h>
#include <openthread/tcp.h>
#include <openthread/tcp_ext.h>
#include <string.h>
#include <tcplp.h>

#include "app/net_openthread.h"
#include "console/records.h"
#include "trace/messages.h"
#include "workloads/core/net.h"

#define TIMESTAMP_OPTION_BYTES 12u

struct net_tcp {
    otTcpEndpoint endpoint;
    otTcpCircularSendBuffer buffer;
    const net_tcp_events_t *events;
    void *context;
    uint16_t segment_bytes;
    bool is_open;
    uint32_t next_new_sequence, last_recovery;
    int last_backoff;
    transport_sample_t sample;
    net_tcp_t *next;
};

typedef struct {
    otTcpListener listener;
    net_acceptor_t accept;
    uint16_t port;
} listener_t;

static_assert(sizeof(net_tcp_t) + 256 <= CONSOLE_CONNECTION_BYTES,
              "the rest is for the workload's own state");

static net_tcp_t *connections;

static struct tcpcb *control_block(net_tcp_t *tcp) {
    return (struct tcpcb *)&tcp->endpoint.mTcb;
}

static uint16_t at_most_16_bits(uint64_t value) {
    return value < UINT16_MAX ? (uint16_t)value : UINT16_MAX;
}

static void report(net_tcp_t *tcp) {
    const struct tcpcb *block = control_block(tcp);
    tcp->sample.cwnd_bytes = at_most_16_bits(block->snd_cwnd);
    tcp->sample.ssthresh_bytes = at_most_16_bits(block->snd_ssthresh);
    tcp->sample.rtt_ms = at_most_16_bits((uint32_t)block->t_srtt >> TCP_RTT_SHIFT);
    records_add(KIND_TRANSPORT_SAMPLE, &tcp->sample, sizeof tcp->sample);
    tcp->sample = (transport_sample_t){.flow = tcp->sample.flow};
}

static void open_stream(net_tcp_t *tcp) {
    if (tcp->is_open) {
        return;
    }
    /* TCPlp has no call to set its segment size. Its first window is a number of segments. */
    struct tcpcb *block = control_block(tcp);
    block->snd_cwnd = block->snd_cwnd / block->t_maxseg * tcp->segment_bytes;
    block->t_maxseg = tcp->segment_bytes;
    block->t_maxopd = tcp->segment_bytes + (block->t_flags & TF_RCVD_TSTMP ? TIMESTAMP_OPTION_BYTES : 0);
    tcp->next_new_sequence = block->snd_max;
    tcp->last_backoff = 0;
    tcp->is_open = true;
    tcp->events->opened(tcp->context);
}

static void on_established(otTcpEndpoint *endpoint) {
    open_stream(otTcpEndpointGetContext(endpoint));
}

static void on_progress(otTcpEndpoint *endpoint, size_t in_send_buffer, size_t) {
    net_tcp_t *tcp = otTcpEndpointGetContext(endpoint);
    if (in_send_buffer < tcp->buffer.mCapacityUsed) {
        otTcpCircularSendBufferHandleForwardProgress(&tcp->buffer, in_send_buffer);
        tcp->last_backoff = 0;
        report(tcp);
        tcp->events->acknowledged(tcp->context);
    }
}

static void on_received(otTcpEndpoint *endpoint, size_t available, bool, size_t) {
    net_tcp_t *tcp = otTcpEndpointGetContext(endpoint);
    const otLinkedBuffer *part = NULL;
    open_stream(tcp);
    if (available && otTcpReceiveByReference(endpoint, &part) == OT_ERROR_NONE) {
        for (; part && tcp->is_open; part = part->mNext) {
            tcp->events->received(tcp->context, part->mData, part->mLength);
        }
        if (tcp->is_open) {
            otTcpCommitReceive(endpoint, available, 0);
        }
    }
    /* The callback's own flag is raised as soon as a FIN is seen, even past a gap. */
    if (control_block(tcp)->t_state == TCPS_CLOSE_WAIT) {
        tcp->events->peer_closed(tcp->context);
    }
}

static void on_disconnected(otTcpEndpoint *endpoint, otTcpDisconnectedReason) {
    net_tcp_t *tcp = otTcpEndpointGetContext(endpoint);
    tcp->is_open = false;
    tcp->events->closed(tcp->context);
}

net_tcp_t *net_tcp_new(const net_tcp_settings_t *settings, const net_tcp_events_t *events, void *context) {
    size_t receive_bytes =
        settings->receive_bytes + (settings->receive_bytes + 7u) / 8; /* with TCPlp's bitmap */
    net_tcp_t *tcp = net_take_memory(sizeof *tcp + settings->send_bytes + receive_bytes);
    if (!tcp) {
        return NULL;
    }
    uint8_t *memory = (uint8_t *)(tcp + 1);
    *tcp = (net_tcp_t){.events = events, .context = context, .next = connections};
    connections = tcp;
    otTcpCircularSendBufferInitialize(&tcp->buffer, memory, settings->send_bytes);
    otTcpEndpointInitializeArgs arguments = {.mContext = tcp,
                                             .mEstablishedCallback = on_established,
                                             .mForwardProgressCallback = on_progress,
                                             .mReceiveAvailableCallback = on_received,
                                             .mDisconnectedCallback = on_disconnected,
                                             .mReceiveBuffer = memory + settings->send_bytes,
                                             .mReceiveBufferSize = receive_bytes};
    otTcpEndpointInitialize(net_instance, &tcp->endpoint, &arguments);
    tcp->segment_bytes = settings->segment_bytes;
    return tcp;
}

void net_tcp_set_flow(net_tcp_t *tcp, uint16_t flow) {
    tcp->sample.flow = flow;
}

void net_tcp_abort(net_tcp_t *tcp) {
    trace_observe(tcp, 0, 0, saw_stream_cleared);
    tcp->endpoint.mDisconnectedCallback = NULL;
    otTcpAbort(&tcp->endpoint);
    tcp->endpoint.mDisconnectedCallback = on_disconnected;
    otTcpCircularSendBufferForceDiscardAll(&tcp->buffer);
    tcp->is_open = false;
}

bool net_tcp_connect(net_tcp_t *tcp, const net_peer_t *peer) {
    otSockAddr address = {.mPort = peer->port};
    memcpy(&address.mAddress, peer->address, sizeof peer->address);
    net_tcp_abort(tcp);
    return otTcpConnect(&tcp->endpoint, &address, OT_TCP_CONNECT_NO_FAST_OPEN) == OT_ERROR_NONE;
}

static otTcpIncomingConnectionAction on_request(otTcpListener *from, const otSockAddr *address,
                                                otTcpEndpoint **into) {
    listener_t *listener = otTcpListenerGetContext(from);
    net_peer_t peer = {.port = address->mPort};
    memcpy(peer.address, &address->mAddress, sizeof peer.address);
    net_tcp_t *tcp = listener->accept(listener->port, &peer);
    net_tcp_abort(tcp);
    *into = &tcp->endpoint;
    return OT_TCP_INCOMING_CONNECTION_ACTION_ACCEPT;
}

static void on_accepted(otTcpListener *, otTcpEndpoint *endpoint, const otSockAddr *) {
    on_established(endpoint);
}

bool net_tcp_listen(uint16_t port, const net_tcp_settings_t *, net_acceptor_t accept) {
    listener_t *listener = net_take_memory(sizeof *listener);
    if (!listener) {
        return false;
    }
    *listener = (listener_t){.accept = accept, .port = port};
    otTcpListenerInitializeArgs arguments = {listener, on_request, on_accepted};
    return otTcpListenerInitialize(net_instance, &listener->listener, &arguments) == OT_ERROR_NONE &&
           otTcpListen(&listener->listener, &(otSockAddr){.mPort = port}) == OT_ERROR_NONE;
}

size_t net_tcp_room(net_tcp_t *tcp) {
    return otTcpCircularSendBufferGetFreeSpace(&tcp->buffer);
}

size_t net_tcp_unacknowledged(net_tcp_t *tcp) {
    return tcp->buffer.mCapacityUsed;
}

void net_tcp_write(net_tcp_t *tcp, const uint8_t *bytes, size_t count, bool more_follows) {
    trace_observe(tcp, count, 0, saw_stream_written);
    size_t written;
    otTcpCircularSendBufferWrite(&tcp->endpoint, &tcp->buffer, bytes, count, &written,
                                 more_follows ? OT_TCP_CIRCULAR_SEND_BUFFER_WRITE_MORE_TO_COME : 0);
}

void net_tcp_close(net_tcp_t *tcp) {
    otTcpSendEndOfStream(&tcp->endpoint);
}

static void count_segment(net_tcp_t *tcp, uint32_t sequence, unsigned payload_bytes) {
    const struct tcpcb *block = control_block(tcp);
    bool is_retransmission = (int32_t)(sequence - tcp->next_new_sequence) < 0;
    if ((int32_t)(sequence + payload_bytes - tcp->next_new_sequence) > 0) {
        tcp->next_new_sequence = sequence + payload_bytes;
    }
    tcp->sample.segments++;
    if (is_retransmission) {
        tcp->sample.retransmissions++;
        if (block->t_rxtshift > tcp->last_backoff) {
            tcp->sample.timeouts++;
        } else if (block->t_dupacks >= 3 && block->snd_recover != tcp->last_recovery) {
            tcp->sample.fast_retransmissions++;
        }
        tcp->last_backoff = block->t_rxtshift;
        tcp->last_recovery = block->snd_recover;
    }
    if (is_retransmission || tcp->sample.segments == UINT8_MAX) {
        report(tcp); /* no acknowledgement may ever come to report it */
    }
}

static uint32_t big_endian(const uint8_t *bytes, unsigned count) {
    return count ? big_endian(bytes, count - 1) << 8 | bytes[count - 1] : 0;
}

static bool is_sender(net_tcp_t *tcp, const uint8_t *header, const otMessageInfo *info) {
    const struct tcpcb *block = control_block(tcp);
    return !memcmp(&block->lport, header, 2) && !memcmp(&block->fport, header + 2, 2) &&
           !memcmp(&block->faddr, &info->mPeerAddr, sizeof info->mPeerAddr);
}

static void saw_segment_come(const void *header, uintptr_t info, uintptr_t payload_bytes) {
    for (net_tcp_t *tcp = connections; tcp; tcp = tcp->next) {
        if (control_block(tcp)->t_state != TCPS_CLOSED && is_sender(tcp, header, (const void *)info)) {
            uint32_t offset = big_endian((const uint8_t *)header + 4, 4) - control_block(tcp)->iss - 1;
            TRACE(TRACE_SEGMENT_COMES, trace_segment_comes_t, (uint32_t)(uintptr_t)tcp, tcp->sample.flow,
                  offset, (uint16_t)payload_bytes);
        }
    }
}

/* TCPlp keeps no counts, so the linker leads each segment that it sends through here. */
__typeof__(tcplp_sys_send_message) __real_tcplp_sys_send_message;
void __wrap_tcplp_sys_send_message(otInstance *instance, otMessage *message, otMessageInfo *info) {
    uint8_t header[13];
    otMessageRead(message, 0, header, sizeof header);
    unsigned payload_bytes = otMessageGetLength(message) - (header[12] >> 4) * 4u;
    for (net_tcp_t *tcp = connections; payload_bytes && tcp; tcp = tcp->next) {
        if (tcp->is_open && is_sender(tcp, header, info)) {
            count_segment(tcp, big_endian(header + 4, 4), payload_bytes);
        }
    }
    trace_observe(header, (uintptr_t)info, payload_bytes, saw_segment_come);
    __real_tcplp_sys_send_message(instance, message, info);
}
