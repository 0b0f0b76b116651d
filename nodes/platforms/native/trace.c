#include "trace/trace.h"

#include "platforms/native/native.h"

void trace_observe(const void *subject, uintptr_t first, uintptr_t second, trace_observer_t *observer) {
    static bool is_observing;
    if (host->is_traced && !is_observing) {
        is_observing = true;
        observer(subject, first, second);
        is_observing = false;
    }
}

void trace_note(uint8_t kind, const void *body, size_t size) {
    if (host->is_traced) {
        host->calls->note(kind, body, size);
    }
}
