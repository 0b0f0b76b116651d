// Catches crashes and hangs in a node's firmware, and makes them that node's faults.
#pragma once

#include <atomic>
#include <csetjmp>

#include "image.h"
#include "link_messages.h"

namespace guard {

enum Way { kNone, kReset, kFault };

struct Event {
    const Image* image; // none between events
    const char* base;
    uint64_t busy_limit_ns;
    const void* stack_top;
    uint64_t first_tick_ns = 0; // of the watchdog, in CPU time
};

inline Event event;
inline sigjmp_buf escape; // whoever enters an event sets it
inline wire::Fault fault;

// For the calling thread. Signals that are no node's go on to the handlers that were there before.
void Install();

inline void Enter(const Event& begun) {
    event.first_tick_ns = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    event = begun;
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

inline void Leave() {
    event.image = nullptr;
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

[[noreturn]] inline void Escape(Way way) {
    siglongjmp(escape, way);
}

[[noreturn]] inline void Fail(const wire::Fault& found) {
    Leave(); // if the firmware has smashed the host's stack, the next crash ends the process
    fault = found;
    Escape(kFault);
}

} // namespace guard
