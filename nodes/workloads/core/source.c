#include "workloads/core/source.h"

#include <string.h>

#include "console/records.h"
#include "trace/messages.h"
#include "workloads/core/message.h"
#include "workloads/core/sockets.h"
#include "workloads/core/transport.h"

static void enqueue(flow_t *flow, uint32_t sequence) {
    trace_observe(flow, sequence, 0, saw_message_made);
    flow->sequences[(flow->front + flow->queued++) % PLAN(flow)->queue] = sequence;
}

static unsigned seal_waiting(flow_t *flow) {
    for (; flow->sealed < flow->queued; flow->sealed++) {
        unsigned place = ((unsigned)flow->front + flow->sealed) % PLAN(flow)->queue;
        if (!flows_seal(flow, flow->sequences[place], flow->sealed_bytes + place * PLAN(flow)->size_bytes)) {
            break;
        }
    }
    return flow->sealed;
}

static void release(flow_t *flow) {
    start_flow_t *plan = PLAN(flow);
    while (!plan->every_us && !flow->has_stopped && flow->queued < plan->queue) {
        enqueue(flow, flow->next_sequence++);
    }
    while (plan->backlog && flow->queued < plan->queue) {
        enqueue(flow, flow->next_sequence - plan->backlog--);
    }
    unsigned ready = plan->is_sealed ? seal_waiting(flow) : flow->queued;
    bool is_due = flow->has_stopped ? ready > flow->released : ready - flow->released >= plan->batch;
    if (is_due && sockets_are_ready(flow, NULL)) {
        flow->released = (uint16_t)ready;
    }
    if (flow->has_stopped && !flow->queued && !flow->has_finished) {
        flow->has_finished = true;
        RECORD(KIND_SOURCE_FINISHED, source_finished_t, .flow = plan->flow);
        if (plan->turn) {
            records_send(); /* the next member waits for it */
        }
    }
}

static void make_messages(flow_t *flow) {
    start_flow_t *plan = PLAN(flow);
    uint32_t left =
        plan->is_counted ? plan->count - (flow->next_sequence - plan->first_sequence) : UINT32_MAX;
    for (unsigned made = 0; made < plan->burst && made < left; made++) {
        RECORD(KIND_MESSAGE_SENT, message_sent_t, .flow = plan->flow, .sequence = flow->next_sequence);
        if (is_transfer(flow)) {
            trace_observe(flow, flow->next_sequence++, 0, saw_message_made);
            plan->backlog++;
        } else if (flow->queued < plan->queue) {
            enqueue(flow, flow->next_sequence++);
        } else {
            RECORD(KIND_MESSAGE_DROPPED, message_dropped_t, .flow = plan->flow,
                   .sequence = flow->next_sequence++);
        }
    }
    periodic_advance(&flow->periodic);
}

static void schedule(flow_t *flow) {
    uint64_t due_us = flow->periodic.due_us;
    uint64_t stop_us = periodic_has_made_count(&flow->periodic) ? 0 : PLAN(flow)->stop_us;
    timers_start(&flow->timer, due_us != PLATFORM_NEVER ? due_us : stop_us);
}

static void on_timer(void *context) {
    flow_t *flow = context;
    if (flow->periodic.due_us == PLATFORM_NEVER) {
        flow->has_stopped = true;
    } else {
        if (PLAN(flow)->every_us) {
            make_messages(flow);
        } else {
            flow->periodic.due_us = PLATFORM_NEVER;
        }
        schedule(flow);
    }
    source_resume(flow);
}

void source_resume(flow_t *flow) {
    release(flow);
    if (flow->released || flow->has_finished) {
        flow->on_released(flow->state);
    }
}

bool source_start(flow_t *flow, void (*on_released)(void *state)) {
    flow->sequences = net_take_memory(PLAN(flow)->queue * sizeof *flow->sequences);
    if (!flow->sequences) {
        return false;
    }
    flow->on_released = on_released;
    flow->timer = (node_timer_t){.fire = on_timer, .context = flow};
    source_restart(flow);
    return true;
}

void source_restart(flow_t *flow) {
    flow->queued = flow->released = flow->sealed = 0;
    flow->has_stopped = flow->has_finished = false;
    flow->next_sequence = PLAN(flow)->first_sequence;
    schedule(flow);
    if (PLAN(flow)->backlog) {
        source_resume(flow);
    }
}

void source_stop_sooner(flow_t *flow, uint64_t stop_us) {
    if (!flow->has_stopped && periodic_stop_sooner(&flow->periodic, stop_us)) {
        schedule(flow);
    }
}

void source_read(const flow_t *flow, uint32_t offset, uint8_t *bytes, size_t count) {
    trace_observe(flow, offset, count, saw_queue_loaded);
    uint32_t size = PLAN(flow)->size_bytes;
    while (count) {
        unsigned place = (flow->front + offset / size) % PLAN(flow)->queue;
        size_t part = count < size - offset % size ? count : size - offset % size;
        if (PLAN(flow)->is_sealed) {
            memcpy(bytes, flow->sealed_bytes + place * size + offset % size, part);
        } else {
            message_write(flow, flow->sequences[place], false, offset % size, bytes, part);
        }
        bytes += part;
        count -= part;
        offset += (uint32_t)part;
    }
}

void source_remove(flow_t *flow, unsigned messages) {
    trace_observe(flow, messages, 0, saw_messages_released);
    flow->front = (uint16_t)((flow->front + messages) % PLAN(flow)->queue);
    flow->queued = (uint16_t)(flow->queued - messages);
    flow->released = (uint16_t)(flow->released - messages);
    flow->sealed = (uint16_t)(PLAN(flow)->is_sealed ? flow->sealed - messages : 0);
    release(flow);
}
