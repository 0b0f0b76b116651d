#include "app/sealing.h"

#include <string.h>

#include "console/records.h"
#include "schemes/scheme.h"
#include "trace/activity.h"
#include "workloads/core/message.h"
#include "workloads/core/source.h"
#include "workloads/notes.h"

#define RETRY_US 1000000
#define SHORTEST_ROTATION_US 900000 /* a second, on a slow clock */

static void wake(void *) {}

static enum { UNPROVIDED, LOADING, READY, ROTATING } state;
static const char *scheme_name;
static const scheme_t *scheme;
static size_t overhead_bytes;
static start_rotations_t plan;
static bool is_planned, session_is_current;
static node_timer_t timer = {.fire = wake};

static uint8_t *provided;
static scheme_keys_t keys;

/* A job owns these while it runs. */
static scheme_rotation_t rotation;
static int job_error;
static struct wrapped {
    note_t note;
    size_t size;
    uint8_t bytes[CONSOLE_MAX_WRAPPED_KEY_BYTES];
} *wrapped_keys, *wrapped;

static void insist(int error) {
    if (error) {
        records_fail(__builtin_return_address(0), "error %d of the scheme %s", error, scheme_name);
    }
}

static bool seal(flow_t *flow, uint32_t sequence, uint8_t *out) {
    if (state != READY || !session_is_current || platform_now_us() >= plan.next_us ||
        PLAN(flow)->size_bytes < overhead_bytes) {
        return false;
    }
    uint8_t reading[CONSOLE_MAX_SEALED_BYTES];
    size_t size = PLAN(flow)->size_bytes - overhead_bytes;
    message_write(flow, sequence, false, 0, reading, size);
    CORE_NOTE(CIPHER_BEGINS);
    insist(scheme->seal(reading, size, out));
    CORE_NOTE(WORK_ENDS);
    return true;
}

static void load(void) {
    CORE_NOTE(CIPHER_BEGINS);
    job_error = scheme->load ? scheme->load() : 0;
    CORE_NOTE(WORK_ENDS);
}

static void rotate(void) {
    wrapped->size = 0;
    CORE_NOTE(CIPHER_BEGINS);
    job_error = scheme->rotate ? scheme->rotate(wrapped->bytes, &wrapped->size) : 0;
    CORE_NOTE(WORK_ENDS);
}

static void start_rotation(flow_t *flow) {
    wrapped = !wrapped_keys[0].note.flow   ? &wrapped_keys[0]
              : !wrapped_keys[1].note.flow ? &wrapped_keys[1]
                                           : NULL;
    if (!wrapped) { /* the earlier keys have not got through */
        timers_start(&timer, platform_now_us() + RETRY_US);
        return;
    }
    rotation = (scheme_rotation_t){.flow = flow,
                                   .number = plan.number,
                                   .own_ns_per_second = plan.own_ns_per_second,
                                   .boot_ms = plan.boot_ms};
    uint64_t now_us = platform_now_us();
    rotation.length_us = (scheme_true_span(&rotation, plan.rotation_us) + 500) / 1000 * 1000;
    rotation.clock_offset_ms = scheme_readers_ms(&rotation, now_us) - now_us / 1000;
    platform_random(rotation.entropy, sizeof rotation.entropy);
    CORE_NOTE(CIPHER_BEGINS);
    insist(scheme->begin_rotation ? scheme->begin_rotation(&rotation) : 0);
    CORE_NOTE(WORK_ENDS);
    session_is_current = true; /* unless news comes meanwhile */
    state = ROTATING;
    platform_start_job(rotate);
}

static void end_job(flow_t *flow) {
    insist(job_error);
    bool has_rotated = state == ROTATING;
    state = READY;
    if (has_rotated) {
        if (wrapped->size) {
            notes_send(&wrapped->note, flow, wrapped->bytes, wrapped->size, 0);
        }
        source_resume(flow);
    }
}

void sealing_service(void) {
    if (state == UNPROVIDED || platform_job_is_running()) {
        return;
    }
    flow_t *flow = is_planned ? flows_find(plan.flow) : NULL;
    if (state != READY) {
        end_job(flow);
    }
    uint64_t now_us = platform_now_us();
    if (!flow || now_us < plan.start_us) {
        return;
    }
    for (; now_us >= plan.next_us; plan.next_us += plan.rotation_us) {
        plan.number++;
        session_is_current = false;
    }
    if (!session_is_current && (now_us < PLAN(flow)->stop_us || flow->sealed < flow->queued)) {
        timers_start(&timer, plan.next_us);
        start_rotation(flow);
    }
}

/* News fits into one block. */
void notes_on_block(flow_t *, uint16_t, uint8_t, bool, const uint8_t *bytes, size_t count) {
    if (state != UNPROVIDED && scheme->take_news && scheme->take_news(bytes, count)) {
        session_is_current = false;
        platform_request_service();
    }
}

void sealing_init(void) {
    flows_seal = seal;
}

static bool take_memory(void) {
    provided = provided ? provided : platform_take_ram(CONSOLE_MAX_KEYS_BYTES);
    wrapped_keys = wrapped_keys ? wrapped_keys : platform_take_ram(2 * sizeof *wrapped_keys);
    return provided && wrapped_keys;
}

otError sealing_provide(const provide_t *command, size_t data_size) {
    if (command->offset + data_size > CONSOLE_MAX_KEYS_BYTES) {
        return OT_ERROR_INVALID_ARGS;
    }
    if (!take_memory()) {
        return OT_ERROR_NO_BUFS;
    }
    if (state == UNPROVIDED) {
        memcpy(provided + command->offset, command + 1, data_size);
    }
    return OT_ERROR_NONE;
}

static bool choose_scheme(const char *name, size_t size) {
    for (const struct linked_scheme *linked = linked_schemes; linked->name; linked++) {
        if (strlen(linked->name) == size && !memcmp(linked->name, name, size)) {
            scheme_name = linked->name;
            scheme = linked->operations;
            return true;
        }
    }
    return false;
}

static bool split_keys(size_t size) {
    size_t offset = 0;
    uint16_t part_size;
    keys.count = 0;
    while (size <= CONSOLE_MAX_KEYS_BYTES && offset + sizeof part_size <= size &&
           keys.count < CONSOLE_MAX_KEY_PARTS) {
        memcpy(&part_size, provided + offset, sizeof part_size);
        offset += sizeof part_size;
        keys.parts[keys.count++] = (scheme_part_t){provided + offset, part_size};
        offset += part_size;
    }
    return offset == size;
}

otError sealing_load(const load_keys_t *command, size_t name_size) {
    if (state != UNPROVIDED) {
        return OT_ERROR_NONE;
    }
    if (!choose_scheme((const char *)(command + 1), name_size)) {
        return OT_ERROR_NOT_FOUND;
    }
    if (!take_memory()) {
        return OT_ERROR_NO_BUFS;
    }
    keys.boot_count = command->boot_count;
    int overhead = split_keys(command->size_bytes) ? scheme->take_keys(&keys) : -1;
    /* A scheme whose two halves disagree here would send readings of a wrong size. */
    if (overhead != command->overhead_bytes) {
        return OT_ERROR_INVALID_ARGS;
    }
    overhead_bytes = command->overhead_bytes;
    state = LOADING;
    platform_start_job(load);
    return OT_ERROR_NONE;
}

otError sealing_start(const start_rotations_t *command) {
    bool is_sound =
        command->rotation_us >= SHORTEST_ROTATION_US && command->rotation_us < PERIODIC_LONGEST_US;
    if ((command->rotation_us && !is_sound) || !command->own_ns_per_second) {
        return OT_ERROR_INVALID_ARGS;
    }
    if (!is_planned) {
        is_planned = true;
        plan = *command;
        plan.next_us = plan.rotation_us ? plan.next_us : PLATFORM_NEVER;
        timers_start(&timer, plan.start_us);
    }
    return OT_ERROR_NONE;
}
