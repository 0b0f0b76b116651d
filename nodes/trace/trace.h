/* Lets the firmware look at itself and tell the air, at no cost in simulated time or charge.
 *
 * An observer may read all of the node's memory and call what only reads it. It must not change what the
 * firmware can see, take memory or a lock, or touch the hardware, which `platform_now_us` does. It may not
 * run at all: a board skips it. Observers belong in this folder, which counts among the instruments.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void trace_observer_t(const void *subject, uintptr_t first, uintptr_t second);

/* From any context. Nothing pre-empts the observer, and it has returned when this does. Within an observer
 * it does nothing. */
void trace_observe(const void *subject, uintptr_t first, uintptr_t second, trace_observer_t *observer);

/* From any context, but only an observer fills in the body for free. The air adds the node and the time. */
void trace_note(uint8_t kind, const void *body, size_t size);

/* TRACE(TRACE_PLACE_CHANGED, trace_place_changed_t, .partition = 7), with those of trace_notes.h */
#define TRACE(kind, type, ...) trace_note(kind, &(type){__VA_ARGS__}, sizeof(type))

/* For variables that only observers use. A boot zeroes them, and they take none of the chip's RAM. */
#ifdef __arm__
#define TRACE_STATE __attribute__((section(".bss.trace_state")))
#else
#define TRACE_STATE
#endif

#ifdef __cplusplus
}
#endif
