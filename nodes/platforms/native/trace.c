#include "trace/trace.h"

#include "platforms/native/native.h"

void trace_observe(const void *subject, uintptr_t first, uintptr_t second, trace_observer_t *observer) {
    if (host->note) {
        observer(subject, first, second);
    }
}

void trace_note(uint8_t kind, const void *body, size_t size) {
    if (host->note) {
        host->note(kind, body, size);
    }
}
