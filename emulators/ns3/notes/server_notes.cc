// nodes/trace/trace.h for the server's workloads, which run in the air's own events.
#include "channel/physics.h"
#include "notes/trace.h"
#include "trace/trace.h"

void trace_observe(const void* subject, uintptr_t first, uintptr_t second, trace_observer_t* observer) {
    if (Trace::Get().is_on) {
        observer(subject, first, second);
    }
}

void trace_note(uint8_t kind, const void* body, size_t size) {
    if (Trace::Get().is_on) {
        Trace::Get().Deliver(wire::kServerNode, NowNs(), kind, {static_cast<const uint8_t*>(body), size});
    }
}
