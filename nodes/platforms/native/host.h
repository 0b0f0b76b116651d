/* The host of this node, and the clock and alarms that the two share. */
#pragma once

#include "platforms/native/boundary.h"

extern native_host_t *host;

static inline void schedule(event_t event, uint64_t at_ns) {
    host->state.due_ns[event] = at_ns;
}

static inline uint64_t not_before_now(uint64_t at_ns) {
    return at_ns > host->state.now_ns ? at_ns : host->state.now_ns;
}

/* Adds to the chip's work, and returns when it would be done with all of it. */
static inline uint64_t charge(uint64_t duration_ns) {
    return host->state.busy_until_ns = not_before_now(host->state.busy_until_ns) + duration_ns;
}
