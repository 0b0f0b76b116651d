/* UDP to and from another image's command line, which prints only text, and can be told only short lines.
 * testbed/mesh/flows/cli/datagrams.py is the other end. */
#include <string.h>

#include "console/records.h"
#include "workloads/core/source.h"
#include "workloads/core/transport.h"
#include "workloads/protocols/datagram_client.h"

#define LETTERS 26u

static void write_number(uint8_t *text, uint32_t number) {
    for (unsigned place = CONSOLE_TEXT_NUMBER_BYTES; place--; number /= LETTERS) {
        text[place] = (uint8_t)('a' + number % LETTERS);
    }
}

static uint32_t read_number(const uint8_t *text) {
    uint32_t number = 0;
    for (unsigned place = 0; place < CONSOLE_TEXT_NUMBER_BYTES; place++) {
        number = number * LETTERS + (uint32_t)(text[place] - 'a');
    }
    return number;
}

/* The numbers of all its messages come first. The command line stops printing at the zeros behind them. */
static void send_messages(datagram_client_t *client, size_t size) {
    flow_t *flow = client->flow;
    unsigned count = (unsigned)(size / PLAN(flow)->size_bytes);
    memset(flows_scratch, 0, size);
    for (unsigned index = 0; index < count; index++) {
        write_number(flows_scratch + index * CONSOLE_TEXT_NUMBER_BYTES,
                     flow->sequences[(flow->front + index) % PLAN(flow)->queue]);
    }
    source_remove(flow, count);
    datagram_send(client, CONSOLE_CLI_PORT, size);
}

static void ignore(void *, const net_peer_t *, const uint8_t *, size_t) {}

static bool start_source(flow_t *flow) {
    return datagram_client_start(flow, send_messages, ignore);
}

/* A datagram that is too long to type is made by the command line, and has its tag in its source port. */
static void on_datagram(void *context, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    flow_t *flow = context;
    const start_flow_t *plan = PLAN(flow);
    if (count < plan->size_bytes) {
        return;
    }
    uint32_t tag =
        peer->port == CONSOLE_CLI_PORT ? read_number(bytes) : peer->port - (uint32_t)CONSOLE_FIRST_TAG_PORT;
    if (tag >= CONSOLE_TAGS || count % plan->size_bytes) {
        RECORD(KIND_CORRUPTED, corrupted_t, .flow = plan->flow);
    } else if (plan->reply_bytes) {
        memset(flows_scratch, 0, plan->reply_bytes);
        write_number(flows_scratch, tag);
        net_udp_send(flow->state, peer, flows_scratch, plan->reply_bytes, NULL);
    } else {
        for (uint32_t index = 0; index < count / plan->size_bytes; index++) {
            RECORD(KIND_MESSAGE_DELIVERED, message_delivered_t, .flow = plan->flow,
                   .sequence = index * CONSOLE_TAGS + tag);
        }
    }
}

static bool start_target(flow_t *flow) {
    return (flow->state = net_udp_open(PLAN(flow)->port, on_datagram, flow));
}

TRANSPORT(.number = TRANSPORT_UDP_TEXT, .most_datagram_bytes = NET_MAX_DATAGRAM_BYTES,
          .start_source = start_source, .start_target = start_target)
