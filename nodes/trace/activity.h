/* Tells the air what the radio and the core are at, so that it can book their charge. */
#pragma once

#include "trace/trace.h"
#include "trace_notes.h"

/* RADIO_NOTE(POLL_BEGINS), with one of testbed/wire/charge.py's activities */
#define RADIO_NOTE(name)                                                                                     \
    do {                                                                                                     \
        static const trace_activity_changed_t note = {TRACE_ACTIVITY_##name};                                \
        trace_note(TRACE_ACTIVITY_CHANGED, &note, sizeof note);                                              \
    } while (0)

/* Only a chip's core takes time. */
#ifdef __arm__
#define CORE_NOTE RADIO_NOTE
#else
#define CORE_NOTE(name) ((void)0)
#endif
