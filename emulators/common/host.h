/* All that lies between the air and a host, which is a library that runs nodes. The air loads it at run time.
 * They exchange only the messages of testbed/wire/link.py. Host/Program.cs has the same layouts in C#.
 *
 * A host that cannot go on writes one line to stderr and ends the process with status 1. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const uint8_t* bytes;
    size_t count;
} host_messages_t;

/* The event that a host has begun last. The controller reads it if the process dies. */
typedef struct {
    uint64_t time_ns;
    uint16_t node;
} host_event_t;

typedef struct {
    uint64_t version; /* of the messages */
    host_event_t* event;
    /* Within a turn, for a node that a debugger has halted: the air takes what was said so far, gives the
     * host further turns, and returns after the one that brought `Resume`. */
    void (*pause)(void* air, const host_messages_t* said);
    void* air;
} host_setup_t;

typedef struct {
    /* A hand-over. The host puts its own messages in place of the air's; they last until its next turn. */
    void (*turn)(void* self, host_messages_t* messages);
    void* self;
} host_t;

/* Comes first, and may leave slow work to a thread. The arguments end with NULL. */
__attribute__((visibility("default"))) void host_prepare(char** arguments);

/* On the thread of all turns. Hosts are opened in their order, so a later one's signal handlers go first. */
__attribute__((visibility("default"))) void host_open(const host_setup_t* setup, host_t* host);

#ifdef __cplusplus
}
#endif
