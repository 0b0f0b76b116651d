/* Memory, UDP and echo for the workloads. */
#include <assert.h>
#include <openthread/icmp6.h>
#include <openthread/udp.h>
#include <string.h>

#include "app/groups.h"
#include "app/net_openthread.h"
#include "app/net_sharing.h"
#include "platforms/platform.h"
#include "trace/messages.h"
#include "workloads/core/net.h"

struct net_udp {
    otUdpSocket socket;
    net_receiver_t receive;
    void *context;
};

static_assert(sizeof(net_udp_t) <= NET_UDP_BYTES, "flows count on it");

otInstance *net_instance;

static uint8_t incoming[NET_MAX_DATAGRAM_BYTES];
static net_udp_t *incoming_udp;
static otMessageInfo way_back;

void *net_take_memory(size_t size) {
    static size_t taken_bytes;
    if (size > CONSOLE_FLOW_MEMORY_BYTES - taken_bytes) {
        return NULL;
    }
    taken_bytes += size;
    return platform_take_ram(size);
}

static size_t read_payload(const otMessage *message) {
    return otMessageRead(message, otMessageGetOffset(message), incoming, sizeof incoming);
}

static otMessageInfo addressed_to(const net_peer_t *peer) {
    otMessageInfo info = {.mPeerPort = peer->port};
    memcpy(&info.mPeerAddr, peer->address, sizeof peer->address);
    groups_choose_source(net_instance, &info);
    return info;
}

static net_peer_t sender_of(const otMessageInfo *info) {
    net_peer_t peer = {.port = info->mPeerPort};
    memcpy(peer.address, &info->mPeerAddr, sizeof peer.address);
    return peer;
}

static void on_datagram(void *context, otMessage *message, const otMessageInfo *info) {
    if (groups_is_own_message(net_instance, info)) {
        return;
    }
    net_udp_t *udp = context;
    net_peer_t peer = sender_of(info);
    incoming_udp = udp;
    way_back = addressed_to(&peer);
    way_back.mSockAddr = info->mSockAddr; /* OpenThread puts an address of its own in place of a group's */
    udp->receive(udp->context, &peer, incoming, read_payload(message));
}

net_udp_t *net_udp_open(uint16_t port, net_receiver_t receive, void *context) {
    net_udp_t *udp = net_take_memory(sizeof *udp);
    if (!udp || otUdpOpen(net_instance, &udp->socket, on_datagram, udp) != OT_ERROR_NONE ||
        otUdpBind(net_instance, &udp->socket, &(otSockAddr){.mPort = port}, OT_NETIF_THREAD_INTERNAL) !=
            OT_ERROR_NONE) {
        return NULL;
    }
    udp->receive = receive;
    udp->context = context;
    net_share_port(net_instance, &udp->socket);
    return udp;
}

static void on_sent(const otMessage *, otError, void *timer) {
    timers_start(timer, 0);
}

static otMessage *new_message(const otMessageInfo *info, typeof(otUdpNewMessage) make) {
    bool is_lost = groups_loses_packet(&info->mPeerAddr);
    otMessage *message = is_lost ? NULL : make(net_instance, NULL);
    if (!message) {
        trace_observe(NULL, is_lost ? TRACE_REASON_PACKET_LOSS : TRACE_REASON_NO_BUFFERS, 0,
                      saw_packet_not_made);
    }
    return message;
}

/* If it lacked an address, the stack has told of that already. */
static void give_up(otMessage *message) {
    trace_observe(NULL, TRACE_REASON_NO_BUFFERS, 0, saw_packet_not_made);
    otMessageFree(message);
}

static void send_datagram(net_udp_t *udp, const otMessageInfo *info, const uint8_t *bytes, size_t count,
                          node_timer_t *when_sent) {
    otMessage *message = new_message(info, otUdpNewMessage);
    if (!message) {
        if (when_sent) {
            timers_start(when_sent, 0);
        }
        return;
    }
    if (when_sent) {
        otMessageRegisterTxCallback(message, on_sent,
                                    when_sent); /* it is also called when the message is freed */
    }
    if (otMessageAppend(message, bytes, (uint16_t)count) != OT_ERROR_NONE ||
        otUdpSend(net_instance, &udp->socket, message, info) != OT_ERROR_NONE) {
        give_up(message);
    }
}

void net_udp_send(net_udp_t *udp, const net_peer_t *peer, const uint8_t *bytes, size_t count,
                  node_timer_t *when_sent) {
    otMessageInfo info = addressed_to(peer);
    send_datagram(udp, &info, bytes, count, when_sent);
}

void net_udp_reply(const uint8_t *bytes, size_t count) {
    send_datagram(incoming_udp, &way_back, bytes, count, NULL);
}

bool net_udp_was_multicast(void) {
    return way_back.mSockAddr.mFields.m8[0] == 0xFF;
}

void net_send_echo(const net_peer_t *peer, uint16_t identifier, const uint8_t *bytes, size_t count) {
    otMessageInfo info = addressed_to(peer);
    otMessage *message = new_message(&info, otIp6NewMessage);
    if (message && (otMessageAppend(message, bytes, (uint16_t)count) != OT_ERROR_NONE ||
                    otIcmp6SendEchoRequest(net_instance, message, &info, identifier) != OT_ERROR_NONE)) {
        give_up(message);
    }
}

static void on_icmp(void *, otMessage *message, const otMessageInfo *info, const otIcmp6Header *header) {
    if (header->mType == OT_ICMP6_TYPE_ECHO_REPLY) {
        uint16_t identifier = (uint16_t)(header->mData.m8[0] << 8 | header->mData.m8[1]);
        net_peer_t peer = sender_of(info);
        net_on_echo_reply(&peer, identifier, incoming, read_payload(message));
    }
}

void net_init(otInstance *instance) {
    static otIcmp6Handler handler = {.mReceiveCallback = on_icmp};
    net_instance = instance;
    otIcmp6RegisterHandler(instance, &handler);
}
