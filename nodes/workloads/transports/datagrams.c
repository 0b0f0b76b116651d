/* The flows that never send anything twice: the source of udp, coap-non and ping, and the target of udp. */
#include "workloads/core/message.h"
#include "workloads/core/source.h"
#include "workloads/transports/coap_messaging.h"

#define ECHO_IDENTIFIERS 0x8000u /* the CLI's ping counts up from 1 */

typedef struct {
    flow_t *flow;
    net_udp_t *udp;
    bool is_sending;
    uint16_t id;
    node_timer_t when_sent;
} client_t;

static void take_reply(flow_t *flow, const uint8_t *bytes, size_t count) {
    flows_expect(flow, 0);
    message_read(flow, &(message_reader_t){0}, bytes, count);
}

void net_on_echo_reply(uint16_t identifier, const uint8_t *bytes, size_t count) {
    flow_t *flow = flows_find(identifier ^ ECHO_IDENTIFIERS);
    if (flow && PLAN(flow)->transport == TRANSPORT_PING) {
        take_reply(flow, bytes, count);
    }
}

static void on_reply(void *context, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    flow_t *flow = ((client_t *)context)->flow;
    coap_message_t response;
    if (PLAN(flow)->transport == TRANSPORT_UDP) {
        take_reply(flow, bytes, count);
    } else if (coap_receive_reply(flow, peer, &response, bytes, count)) {
        take_reply(flow, response.payload, response.payload_size);
    }
}

/* As many whole messages as a block holds, and at least one. */
static void send_datagram(client_t *client) {
    flow_t *flow = client->flow;
    const start_flow_t *plan = PLAN(flow);
    bool is_answered = plan->reply_bytes || plan->transport == TRANSPORT_PING;
    unsigned messages =
        is_answered || plan->size_bytes > plan->block_bytes ? 1 : plan->block_bytes / plan->size_bytes;
    messages = messages < flow->released ? messages : flow->released;
    size_t payload_size = messages * plan->size_bytes;
    uint8_t *payload = flows_scratch;
    if (plan->transport == TRANSPORT_COAP_NON) {
        coap_message_t request = {.type = COAP_NON_CONFIRMABLE,
                                  .code = COAP_POST,
                                  .id = ++client->id,
                                  .resource = plan->flow,
                                  .payload_size = payload_size};
        payload = coap_write(&request, flows_scratch);
    }
    source_read(flow, 0, payload, payload_size);
    source_remove(flow, messages);
    if (is_answered) {
        flows_expect(flow, platform_now_us() + FLOW_LINGER_US);
    }
    net_peer_t peer = flows_peer(flow, plan->transport == TRANSPORT_COAP_NON ? COAP_PORT : plan->port);
    if (plan->transport == TRANSPORT_PING) {
        net_send_echo(&peer, (uint16_t)(ECHO_IDENTIFIERS | plan->flow), payload, payload_size);
    } else {
        client->is_sending = true; /* one at a time, so that a batch does not flood the stack's queue */
        net_udp_send(client->udp, &peer, flows_scratch, (size_t)(payload - flows_scratch) + payload_size,
                     &client->when_sent);
    }
}

static void proceed(void *context) {
    client_t *client = context;
    while (client->flow->released && !client->is_sending) {
        send_datagram(client);
    }
}

static void on_sent(void *context) {
    ((client_t *)context)->is_sending = false;
    proceed(context);
}

bool datagram_client_start(flow_t *flow) {
    client_t *client = flow->state = net_take_memory(sizeof *client);
    if (!client) {
        return false;
    }
    *client = (client_t){
        .flow = flow, .id = (uint16_t)PLAN(flow)->seed, .when_sent = {.fire = on_sent, .context = client}};
    return (PLAN(flow)->transport == TRANSPORT_PING ||
            (client->udp = net_udp_open(PLAN(flow)->port, on_reply, client))) &&
           source_start(flow, proceed);
}

static void on_request(void *context, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    flow_t *flow = context;
    message_reader_t reader = {0};
    if (message_read(flow, &reader, bytes, count) && PLAN(flow)->reply_bytes) {
        message_write(flow, reader.sequence, true, 0, flows_scratch, PLAN(flow)->reply_bytes);
        net_udp_send(flow->state, peer, flows_scratch, PLAN(flow)->reply_bytes, NULL);
    }
}

bool udp_server_start(flow_t *flow) {
    return (flow->state = net_udp_open(PLAN(flow)->port, on_request, flow));
}
