/* The workloads on a network and a clock that a test plays. Each line is a word, a number and bytes in hex.
 *
 * In:  flow 0 PLAN | page 0 TEXT | note FLOW BYTES | time MICROSECONDS 00 | datagram PORT PEER+BYTES
 * Out: sent PORT PEER+BYTES | record KIND BODY, and then `done` for each line that came in
 */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "console/console.h"
#include "console/records.h"
#include "trace/trace.h"
#include "workloads/core/transport.h"
#include "workloads/notes.h"
#include "workloads/start.h"

struct net_udp {
    uint16_t port;
    net_receiver_t receive;
    void *context;
    net_udp_t *next;
};

static uint64_t now_us, alarm_us;
static net_udp_t *sockets, *reading;
static net_peer_t sender;

static void print(const char *what, unsigned number, const void *head, size_t head_size, const void *tail,
                  size_t tail_size) {
    printf("%s %u ", what, number);
    for (size_t index = 0; index < head_size + tail_size; index++) {
        printf("%02x", index < head_size ? ((const uint8_t *)head)[index]
                                         : ((const uint8_t *)tail)[index - head_size]);
    }
    puts("");
}

uint64_t platform_now_us(void) {
    return now_us;
}

void platform_set_alarm(uint64_t at_us) {
    alarm_us = at_us;
}

void records_add_with_tail(uint8_t kind, const void *head, size_t head_size, const void *tail,
                           size_t tail_size) {
    print("record", kind, head, head_size, tail, tail_size);
}

void records_add(uint8_t kind, const void *body, size_t size) {
    records_add_with_tail(kind, body, size, NULL, 0);
}

void records_send(void) {}

void notes_on_block(flow_t *flow, uint16_t note, uint8_t block, bool has_more, const uint8_t *bytes,
                    size_t count) {
    note_block_t head = {PLAN(flow)->flow, note, block, has_more};
    records_add_with_tail(KIND_NOTE_BLOCK, &head, sizeof head, bytes, count);
}

void *net_take_memory(size_t size) {
    return calloc(1, size);
}

net_udp_t *net_udp_open(uint16_t port, net_receiver_t receive, void *context) {
    net_udp_t *udp = net_take_memory(sizeof *udp);
    *udp = (net_udp_t){port, receive, context, sockets};
    return sockets = udp;
}

void net_udp_send(net_udp_t *udp, const net_peer_t *peer, const uint8_t *bytes, size_t count,
                  node_timer_t *when_sent) {
    assert(count <= NET_MAX_DATAGRAM_BYTES);
    print("sent", udp->port, peer, sizeof *peer, bytes, count);
    if (when_sent) {
        timers_start(when_sent, 0);
    }
}

void net_udp_reply(const uint8_t *bytes, size_t count) {
    net_udp_send(reading, &sender, bytes, count, NULL);
}

/* This host has no groups, polling, echo or TCP. */
bool net_udp_was_multicast(void) {
    return false;
}

bool net_adapts_polling(void) {
    return false;
}

void net_expect_answer(uint64_t) {}

void net_send_echo(const net_peer_t *, uint16_t, const uint8_t *, size_t) {}

static bool accept_page(flow_t *flow) {
    return flow->page;
}

TRANSPORT(.number = TRANSPORT_HTTP, .start_target = accept_page)

static void run_until(uint64_t until_us) {
    for (timers_set_alarm(); alarm_us <= until_us; timers_set_alarm()) {
        now_us = alarm_us > now_us ? alarm_us : now_us;
        timers_fire_due();
    }
    now_us = until_us;
}

static void deliver(uint64_t port, const uint8_t *bytes, size_t count) {
    memcpy(&sender, bytes, sizeof sender);
    for (net_udp_t *udp = sockets; udp; udp = udp->next) {
        if (udp->port == port) {
            reading = udp;
            udp->receive(udp->context, &sender, bytes + sizeof sender, count - sizeof sender);
            reading = NULL;
        }
    }
}

int main(void) {
    static char command[16], hex[4096];
    static note_t note;
    for (uint64_t number; scanf("%15s %" SCNu64 " %4095s", command, &number, hex) == 3;) {
        size_t count = strlen(hex) / 2;
        uint8_t *bytes = malloc(count); /* no longer, so that the sanitizer sees a read past the end */
        for (size_t index = 0; index < count; index++) {
            bytes[index] = (uint8_t)strtoul((char[]){hex[2 * index], hex[2 * index + 1], 0}, NULL, 16);
        }
        if (!strcmp(command, "flow")) {
            assert(start_flow((start_flow_t *)bytes) == COMMAND_DONE);
        } else if (!strcmp(command, "page")) {
            assert(start_page(bytes, count) == COMMAND_DONE);
        } else if (!strcmp(command, "note")) {
            notes_send(&note, flows_find((unsigned)number), memcpy(net_take_memory(count), bytes, count),
                       count, 0);
        } else if (!strcmp(command, "datagram")) {
            deliver(number, bytes, count);
        }
        free(bytes);
        run_until(strcmp(command, "time") ? now_us : number);
        puts("done");
        fflush(stdout);
    }
}

void trace_observe(const void *subject, uintptr_t first, uintptr_t second, trace_observer_t *observer) {
    observer(subject, first, second);
}

void trace_note(uint8_t, const void *, size_t) {}
