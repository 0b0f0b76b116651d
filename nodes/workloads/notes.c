#include "workloads/notes.h"

#include <string.h>

#include "trace/messages.h"
#include "workloads/protocols/coap_messaging.h"

#define NOTES_PORT 40999 /* just below the flows' own */
#define FIRST_TIMEOUT_US 2000000
#define LONGEST_TIMEOUT_US 32000000

static net_udp_t *udp;
static note_t *under_way;
static uint16_t next_id;

static void transmit(void *context) {
    note_t *note = context;
    size_t offset = note->block * CONSOLE_NOTE_BLOCK_BYTES, left = note->size - offset;
    bool has_more = left > CONSOLE_NOTE_BLOCK_BYTES;
    coap_message_t request = {.type = COAP_CONFIRMABLE,
                              .code = COAP_POST,
                              .id = note->id,
                              .token_size = sizeof note->number,
                              .resource = PLAN(note->flow)->flow,
                              .request_block = {CONSOLE_NOTE_BLOCK_BYTES, note->block, has_more},
                              .payload_size = has_more ? CONSOLE_NOTE_BLOCK_BYTES : left};
    memcpy(request.token, &note->number, sizeof note->number);
    uint8_t *payload = coap_write(&request, flows_scratch);
    memcpy(payload, note->bytes + offset, request.payload_size);
    net_peer_t peer = flows_peer(note->flow, NOTES_PORT);
    trace_observe(note->flow, true, 0, saw_datagram_come);
    net_udp_send(udp, &peer, flows_scratch, (size_t)(payload - flows_scratch) + request.payload_size, NULL);

    flows_expect(NULL, platform_now_us() + FIRST_TIMEOUT_US);
    timers_start(&note->timer, platform_now_us() + note->timeout_us);
    note->timeout_us = 2 * note->timeout_us < LONGEST_TIMEOUT_US ? 2 * note->timeout_us : LONGEST_TIMEOUT_US;
}

static void begin_block(note_t *note, uint64_t at_us) {
    note->id = next_id++;
    note->timeout_us = FIRST_TIMEOUT_US;
    timers_start(&note->timer, at_us);
}

static void take_acknowledgement(const net_peer_t *peer, const coap_message_t *response) {
    for (note_t **link = &under_way; *link; link = &(*link)->next) {
        note_t *note = *link;
        if (note->id != response->id || !coap_has_token(response, note->number) ||
            !coap_is_peer(note->flow, NOTES_PORT, peer)) {
            continue;
        }
        flows_expect(NULL, 0);
        if (++note->block * CONSOLE_NOTE_BLOCK_BYTES < note->size) {
            begin_block(note, 0);
        } else {
            timers_stop(&note->timer);
            *link = note->next;
            note->flow = NULL;
        }
        return;
    }
}

/* A flow that is unknown has yet to be started, so its blocks go unanswered and come again. */
static void take_block(const coap_message_t *request) {
    flow_t *flow = flows_find(request->resource);
    if (!flow || !PLAN(flow)->is_sealed) {
        return;
    }
    const coap_block_t *block = &request->request_block;
    uint16_t number;
    memcpy(&number, request->token, sizeof number);
    notes_on_block(flow, number, (uint8_t)block->number, block->has_more, request->payload,
                   request->payload_size);
    coap_message_t response = coap_response_to(request, block->has_more ? COAP_CONTINUE : COAP_CHANGED);
    trace_observe(flow, true, 0, saw_datagram_come);
    net_udp_reply(flows_scratch, (size_t)(coap_write(&response, flows_scratch) - flows_scratch));
}

static void receive(void *, const net_peer_t *peer, const uint8_t *bytes, size_t count) {
    coap_message_t message;
    if (!coap_receive(&message, bytes, count)) {
        return;
    }
    if (message.type == COAP_ACKNOWLEDGEMENT && coap_is_success(&message)) {
        take_acknowledgement(peer, &message);
    } else if (message.code == COAP_POST && !message.bad_option &&
               message.payload_size <= CONSOLE_NOTE_BLOCK_BYTES) {
        take_block(&message);
    } else {
        coap_reject(&message);
    }
}

bool notes_start(void) {
    return udp || (udp = net_udp_open(NOTES_PORT, receive, NULL));
}

void notes_send(note_t *note, flow_t *flow, const uint8_t *bytes, size_t size, uint64_t at_us) {
    *note = (note_t){.flow = flow,
                     .bytes = bytes,
                     .size = size,
                     .number = (uint16_t)(next_id + PLAN(flow)->seed), /* the seed differs with each boot */
                     .timer = {.fire = transmit, .context = note},
                     .next = under_way};
    under_way = note;
    begin_block(note, at_us);
}
