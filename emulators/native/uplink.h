#pragma once

#include "messages.h"

// What a host's nodes tell the air.
struct Uplink : Outbox {
    template <typename T>
    void Request(uint16_t node, uint64_t now_ns, const T& message, uint64_t answer_in_ns, Bytes tail = {}) {
        Send(node, now_ns, message, tail);
        StopAt(now_ns + answer_in_ns);
    }
    // The air must act before any event from then on.
    void StopAt(uint64_t time_ns) { bound_ns = std::min(bound_ns, time_ns); }

    uint64_t bound_ns = 0;
};
