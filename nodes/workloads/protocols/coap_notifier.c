/* The flow's own target gets each message in turn, from the source's queue. Any other observer gets the
 * newest. */
#include "workloads/protocols/coap_notifier.h"

#include <assert.h>
#include <string.h>

#include "console/records.h"
#include "trace/messages.h"
#include "workloads/core/message.h"
#include "workloads/core/source.h"
#include "workloads/protocols/coap_messaging.h"

#define OBSERVERS 4                   /* the first place is kept for the flow's own */
#define CONFIRM_EVERY_US 86400000000u /* RFC 7641, 4.5 */
#define POISSON_GAPS 5                /* of the mean; 0.7 % of the gaps are longer */

typedef struct {
    struct notifier *notifier;
    net_peer_t peer; /* with port 0 while the place is free */
    uint8_t token[8], token_size;
    bool is_busy, awaits_acknowledgement;
    bool is_current; /* the last notification holds what is due: the queue's front, or the newest message */
    uint16_t id;
    uint32_t number; /* of the last notification */
    uint64_t confirmed_us;
    coap_retries_t retries;
    node_timer_t timer;
} observer_t;

typedef struct notifier {
    flow_t *flow;
    net_udp_t *udp;
    bool is_confirmable, has_had_own;
    uint32_t announced; /* the flow's `next_sequence` when the other observers last heard of it */
    observer_t observers[OBSERVERS];
    struct notifier *next;
} notifier_t;

static_assert(sizeof(flow_t) + sizeof(notifier_t) + COAP_TIMING_BYTES + NET_UDP_BYTES <=
                  2 * CONSOLE_FLOW_BYTES,
              "an observed flow's memory");

static notifier_t *notifiers;
static uint16_t last_id; /* all the resources share one socket */

static bool is_own(const observer_t *observer) {
    return observer == observer->notifier->observers;
}

static bool has_message(const flow_t *flow) {
    return flow->next_sequence != PLAN(flow)->first_sequence;
}

/* An observer registers again when this has passed without news. */
static uint32_t max_age_s(const start_flow_t *plan) {
    uint64_t gap_us = plan->is_poisson ? POISSON_GAPS * plan->every_us : plan->every_us + plan->jitter_us;
    return (uint32_t)(gap_us / 1000000 + 1);
}

/* Into flows_scratch; returns the size. A sealed flow shows nothing but what its queue holds. */
static size_t write_state(const flow_t *flow, coap_message_t *message, bool is_from_queue) {
    const start_flow_t *plan = PLAN(flow);
    message->max_age_s = max_age_s(plan);
    message->payload_size = is_from_queue || !plan->is_sealed ? message->payload_size : 0;
    uint8_t *payload = coap_write(message, flows_scratch);
    if (is_from_queue) {
        source_read(flow, 0, payload, message->payload_size);
    } else {
        message_write(flow, flow->next_sequence - 1, false, 0, payload, message->payload_size);
    }
    return (size_t)(payload - flows_scratch) + message->payload_size;
}

static void expect_acknowledgements(const notifier_t *notifier) {
    bool is_due = false;
    for (unsigned place = 0; place < OBSERVERS; place++) {
        is_due |= notifier->observers[place].awaits_acknowledgement;
    }
    flows_expect(notifier->flow, is_due ? PLATFORM_NEVER : 0);
}

/* A retransmission holds newer news if there is any, and is then a new message: RFC 7641, 4.5.2. */
static void transmit(observer_t *observer) {
    notifier_t *notifier = observer->notifier;
    if (!observer->is_current) {
        observer->is_current = true;
        observer->id = ++last_id;
        observer->number++;
    }
    bool is_confirmable = observer->awaits_acknowledgement;
    coap_message_t message = {.type = is_confirmable ? COAP_CONFIRMABLE : COAP_NON_CONFIRMABLE,
                              .code = COAP_CONTENT,
                              .id = observer->id,
                              .token_size = observer->token_size,
                              .resource = COAP_NO_RESOURCE,
                              .has_observe = true,
                              .observe = observer->number,
                              .payload_size = PLAN(notifier->flow)->size_bytes};
    memcpy(message.token, observer->token, sizeof message.token);
    size_t size = write_state(notifier->flow, &message, is_own(observer));
    if (is_confirmable) {
        timers_start(&observer->timer, coap_retries_due_us(&observer->retries));
        expect_acknowledgements(notifier);
    }
    sockets_send(notifier->flow, notifier->udp, &observer->peer, flows_scratch, size,
                 is_confirmable ? NULL : &observer->timer);
}

static void notify(observer_t *observer) {
    const notifier_t *notifier = observer->notifier;
    bool has_news = is_own(observer) ? notifier->flow->released : !observer->is_current;
    if (!observer->peer.port || observer->is_busy || !has_news) {
        return;
    }
    observer->is_busy = true;
    if (notifier->is_confirmable || platform_now_us() - observer->confirmed_us >= CONFIRM_EVERY_US) {
        observer->awaits_acknowledgement = true;
        coap_retries_begin(&observer->retries);
    }
    transmit(observer);
}

static void stop_waiting(observer_t *observer) {
    if (observer->awaits_acknowledgement) {
        timers_stop(&observer->timer);
        observer->awaits_acknowledgement = observer->is_busy = false;
        expect_acknowledgements(observer->notifier);
    }
}

static void remove_front(observer_t *own) {
    own->is_current = false;
    source_remove(own->notifier->flow, 1);
}

static void finish(observer_t *observer) {
    stop_waiting(observer);
    observer->is_busy = false;
    if (is_own(observer) && observer->is_current) {
        remove_front(observer);
    }
    notify(observer);
}

static void forget(observer_t *observer) {
    stop_waiting(observer);
    observer->peer.port = 0;
}

/* A confirmable notification has timed out, or another has left the node. */
static void on_timer(void *context) {
    observer_t *observer = context;
    if (!observer->awaits_acknowledgement) {
        finish(observer);
    } else if (coap_retries_time_out(&observer->retries)) {
        transmit(observer);
    } else {
        forget(observer);
    }
}

/* The newest message must find room, so the oldest gives way. */
static void make_room(notifier_t *notifier) {
    flow_t *flow = notifier->flow;
    if (flow->queued == PLAN(flow)->queue && flow->released > 1) {
        if (!notifier->observers->is_current) {
            trace_observe(flow, 0, 0, saw_front_crowded_out);
        }
        if (notifier->has_had_own && !notifier->observers->is_current) {
            RECORD(KIND_MESSAGE_DROPPED, message_dropped_t, .flow = PLAN(flow)->flow,
                   .sequence = flow->sequences[flow->front]);
        }
        remove_front(notifier->observers);
    }
}

static void on_released(void *context) {
    notifier_t *notifier = context;
    make_room(notifier);
    for (unsigned place = 0; place < OBSERVERS; place++) {
        observer_t *observer = &notifier->observers[place];
        observer->is_current &= is_own(observer) || notifier->announced == notifier->flow->next_sequence;
        notify(observer);
    }
    notifier->announced = notifier->flow->next_sequence;
}

static bool is_at(const observer_t *observer, const net_peer_t *peer) {
    return !memcmp(&observer->peer, peer, sizeof *peer);
}

/* The peer's own place, a free one, or NULL. */
static observer_t *find_place(notifier_t *notifier, const net_peer_t *peer) {
    if (peer->port == PLAN(notifier->flow)->port) {
        return notifier->observers;
    }
    observer_t *found = NULL;
    for (observer_t *other = notifier->observers + 1; other < notifier->observers + OBSERVERS; other++) {
        found = is_at(other, peer) || (!found && !other->peer.port) ? other : found;
    }
    return found;
}

static void enlist(observer_t *observer, const net_peer_t *peer, const coap_message_t *request) {
    stop_waiting(observer);
    observer->peer = *peer;
    memcpy(observer->token, request->token, sizeof observer->token);
    observer->token_size = request->token_size;
    observer->confirmed_us = platform_now_us();
    observer->is_current = !is_own(observer);
    observer->notifier->has_had_own |= is_own(observer);
}

void coap_notifier_take_get(flow_t *flow, const net_peer_t *peer, const coap_message_t *request) {
    observer_t *observer = request->has_observe ? find_place(flow->state, peer) : NULL;
    coap_message_t response = coap_response_to(request, COAP_CONTENT);
    response.payload_size = has_message(flow) ? PLAN(flow)->size_bytes : 0;
    if (observer && request->observe == COAP_REGISTER) {
        enlist(observer, peer, request);
        response.has_observe = true;
        response.observe = ++observer->number;
        /* Nothing confirms a response, so the flow's messages go only in notifications. */
        response.payload_size = is_own(observer) ? 0 : response.payload_size;
    } else if (observer && is_at(observer, peer)) {
        forget(observer);
    }
    sockets_reply(flows_scratch, write_state(flow, &response, false));
    if (observer) {
        notify(observer);
    }
}

void coap_notifier_take_answer(const net_peer_t *peer, const coap_message_t *answer) {
    for (notifier_t *notifier = notifiers; notifier; notifier = notifier->next) {
        for (unsigned place = 0; place < OBSERVERS; place++) {
            observer_t *observer = &notifier->observers[place];
            if (!is_at(observer, peer) || observer->id != answer->id) {
                continue;
            }
            if (answer->type == COAP_RESET) {
                forget(observer);
            } else if (observer->awaits_acknowledgement) {
                observer->confirmed_us = platform_now_us();
                coap_retries_succeed(&observer->retries);
                finish(observer);
            }
        }
    }
}

bool coap_notifier_start(flow_t *flow, net_udp_t *udp, const coap_timing_t *timing, void *timing_state) {
    const start_flow_t *plan = PLAN(flow);
    notifier_t *notifier = flow->state = net_take_memory(sizeof *notifier);
    if (!notifier || !source_start(flow, on_released)) {
        return false;
    }
    notifier->flow = flow;
    notifier->udp = udp;
    notifier->is_confirmable = timing;
    notifier->announced = plan->first_sequence;
    for (unsigned place = 0; place < OBSERVERS; place++) {
        observer_t *observer = &notifier->observers[place];
        observer->notifier = notifier;
        observer->timer = (node_timer_t){.fire = on_timer, .context = observer};
        observer->retries = (coap_retries_t){.timing = timing && !place ? timing : &coap_fixed_timing,
                                             .timing_state = timing_state,
                                             .prng = {~plan->seed + place},
                                             .flow = plan->flow};
    }
    last_id = notifiers ? last_id : (uint16_t)plan->seed; /* the seed differs with each boot */
    notifier->next = notifiers;
    notifiers = notifier;
    return true;
}
