// Catches crashes and hangs in a node's firmware, and makes them that node's faults.
#pragma once

#include <atomic>
#include <csetjmp>

#include "image.h"
#include "link_messages.h"

namespace guard {

enum Way { kNone, kReset, kFault };

// The node whose event it is.
struct Subject {
    const Image& image;
    char* base;
    uint64_t busy_limit_ns;
};

struct Event {
    const Subject* subject; // none between events
    uint64_t first_tick_ns; // of the watchdog, in CPU time
};

inline Event event;
// Whoever runs events sets these two.
inline sigjmp_buf escape;
inline const void* stack_top;

inline wire::Fault fault;

// For the calling thread. Signals that are no node's go on to the handlers that were there before.
void Install();

inline void Enter(const Subject& subject) {
    event.first_tick_ns = 0;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    event.subject = &subject;
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

inline void Leave() {
    event.subject = nullptr;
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
