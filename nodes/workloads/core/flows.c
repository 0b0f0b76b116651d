#include "workloads/core/flows.h"

#include <assert.h>
#include <string.h>

#include "console/console.h"
#include "workloads/core/notes.h"
#include "workloads/transports/http.h"

static_assert(sizeof(flow_t) + 384 <= CONSOLE_FLOW_BYTES, "the rest is for the transport's state and socket");

#define BUCKETS 16 /* the server may have thousands of flows */

uint8_t flows_scratch[NET_MAX_DATAGRAM_BYTES];

bool (*flows_seal)(flow_t *flow, uint32_t sequence, uint8_t *out);

static flow_t *flows[BUCKETS];

flow_t *flows_find(unsigned number) {
    flow_t *flow = flows[number % BUCKETS];
    while (flow && PLAN(flow)->flow != number) {
        flow = flow->next;
    }
    return flow;
}

net_peer_t flows_peer(const flow_t *flow, uint16_t port) {
    net_peer_t peer = {.port = port};
    memcpy(peer.address, PLAN(flow)->peer, sizeof peer.address);
    return peer;
}

void flows_expect(flow_t *flow, uint64_t until_us) {
    if (!net_adapts_polling()) {
        return;
    }
    static uint64_t notes_until_us;
    *(flow ? &flow->expects_until_us : &notes_until_us) = until_us;
    until_us = notes_until_us;
    for (unsigned bucket = 0; bucket < BUCKETS; bucket++) {
        for (const flow_t *other = flows[bucket]; other; other = other->next) {
            until_us = other->expects_until_us > until_us ? other->expects_until_us : until_us;
        }
    }
    net_expect_answer(until_us);
}

static bool is_sound(const start_flow_t *plan) {
    bool is_datagram = plan->transport >= TRANSPORT_COAP_NON;
    uint32_t most_bytes =
        !is_datagram ? 1u << 20 : NET_MAX_DATAGRAM_BYTES - (plan->transport == TRANSPORT_COAP_NON ? 32 : 0);
    bool block_is_coaps = plan->block_bytes >= 16 && plan->block_bytes <= 1024 &&
                          !(plan->block_bytes & (plan->block_bytes - 1));
    bool can_be_sealed = plan->size_bytes <= CONSOLE_MAX_SEALED_BYTES && plan->every_us &&
                         !plan->reply_bytes && (flows_seal || !plan->is_source);
    return (!plan->is_sealed || can_be_sealed) && plan->transport < TRANSPORT_FRAMES &&
           plan->size_bytes >= 4 && plan->size_bytes <= most_bytes &&
           (!plan->reply_bytes || (plan->reply_bytes >= 4 && plan->reply_bytes <= most_bytes)) &&
           block_is_coaps && plan->burst && plan->batch && plan->batch <= plan->queue &&
           (plan->every_us || !is_datagram) && plan->segment_bytes && plan->send_window_bytes >= 128 &&
           plan->receive_window_bytes >= 128;
}

static bool start_transport(flow_t *flow) {
    bool is_source = PLAN(flow)->is_source;
    switch (PLAN(flow)->transport) {
    case TRANSPORT_TCP:
    case TRANSPORT_HTTP:
        return is_source ? stream_client_start(flow) : stream_server_start(flow);
    case TRANSPORT_COAP:
    case TRANSPORT_COCOA:
        return is_source ? coap_client_start(flow) : coap_server_start(flow);
    case TRANSPORT_COAP_NON:
        return is_source ? datagram_client_start(flow) : coap_server_start(flow);
    default:
        return is_source ? datagram_client_start(flow) : udp_server_start(flow);
    }
}

static bool start_sealed(flow_t *flow) {
    const start_flow_t *plan = PLAN(flow);
    flow->sealed_bytes = net_take_memory(plan->size_bytes * (plan->is_source ? plan->queue : 1u));
    return flow->sealed_bytes && notes_start();
}

static uint8_t enlist(flow_t *flow) {
    flow->next = flows[PLAN(flow)->flow % BUCKETS];
    flows[PLAN(flow)->flow % BUCKETS] = flow;
    return COMMAND_DONE;
}

uint8_t flows_start(const start_flow_t *command) {
    flow_t *flow = flows_find(command->flow);
    if (flow) {
        memcpy(PLAN(flow)->peer, command->peer, sizeof command->peer);
        return COMMAND_DONE;
    }
    if (!is_sound(command) || !periodic_is_sound(command)) {
        return COMMAND_INVALID;
    }
    if (!(flow = net_take_memory(sizeof *flow))) {
        return COMMAND_NO_ROOM;
    }
    periodic_start(&flow->periodic, command);
    if ((command->is_sealed && !start_sealed(flow)) || !start_transport(flow)) {
        return COMMAND_NO_ROOM;
    }
    return enlist(flow);
}

uint8_t flows_serve_page(const uint8_t *text, size_t size) {
    if (flows_find(CONSOLE_PAGE_FLOW)) {
        return COMMAND_DONE;
    }
    if (!size || size > CONSOLE_MAX_PAGE_BYTES) {
        return COMMAND_INVALID;
    }
    flow_t *flow = net_take_memory(sizeof *flow + size);
    if (!flow) {
        return COMMAND_NO_ROOM;
    }
    flow->page = memcpy(flow + 1, text, size);
    *PLAN(flow) = (start_flow_t){.flow = CONSOLE_PAGE_FLOW,
                                 .transport = TRANSPORT_HTTP,
                                 .port = HTTP_PORT,
                                 .reply_bytes = (uint32_t)size,
                                 .segment_bytes = CONSOLE_PAGE_WINDOW_BYTES / 4,
                                 .send_window_bytes = CONSOLE_PAGE_WINDOW_BYTES,
                                 .receive_window_bytes = CONSOLE_PAGE_WINDOW_BYTES,
                                 .block_bytes = CONSOLE_MAX_PAGE_BYTES,
                                 .connects_per_request = true};
    return stream_server_start(flow) && coap_server_start(flow) ? enlist(flow) : COMMAND_NO_ROOM;
}
