#include "app/sealing.h"

#include <openthread/crypto.h>
#include <string.h>

#include "console/records.h"
#include "jedi/sensor.h"
#include "workloads/core/message.h"
#include "workloads/core/source.h"
#include "workloads/notes.h"

#define RETRY_US 1000000
#define COUNT(array) (sizeof(array) / sizeof *(array))

static void wake(void *) {}

static enum { UNPROVIDED, LOADING, READY, ROTATING } state;
static load_keys_t keys;
static start_rotations_t plan;
static node_timer_t timer = {.fire = wake};

static uint8_t uri[JEDI_MAX_URI_BYTES], parameters[2200], key[JEDI_MAX_SIGNING_KEY_BYTES],
    known_revocations[128];
static struct {
    uint8_t *bytes;
    size_t capacity, size;
} provided[] = {[PROVISION_URI] = {uri, sizeof uri, 0},
                [PROVISION_PARAMETERS] = {parameters, sizeof parameters, 0},
                [PROVISION_KEY] = {key, sizeof key, 0},
                [PROVISION_REVOCATIONS] = {known_revocations, sizeof known_revocations, 0}};

static jedi_revocations revoked;
static bool session_is_current;
static uint64_t last_sealed_ms;

/* A job owns these while it runs. */
static jedi_sensor sensor;
static jedi_rotation rotation;
static jedi_session session;
static jedi_status job_status;
static struct wrapped {
    note_t note;
    size_t size;
    uint8_t bytes[JEDI_WRAPPED_KEY_BYTES(JEDI_MAX_URI_BYTES, CONSOLE_MAX_CIPHERTEXTS, true)];
} wrapped_keys[2], *wrapped;

static struct {
    note_t note;
    uint8_t bytes[JEDI_DISCLOSURE_BYTES];
} disclosures[8];

static void insist(jedi_status status) {
    if (status != JEDI_OK) {
        records_fail(__builtin_return_address(0), "JEDI's error %d", (int)status);
    }
}

static uint64_t readers_ms(void) {
    return platform_now_us() / 1000 + plan.clock_offset_ms;
}

static void encrypt(uint8_t *out, const uint8_t aes_key[JEDI_AES_KEY_BYTES],
                    const uint8_t nonce[JEDI_NONCE_BYTES], const uint8_t *plaintext, size_t size) {
    otCryptoKey crypto_key = {.mKey = aes_key, .mKeyLength = JEDI_AES_KEY_BYTES};
    otCryptoAesCcm(&crypto_key, JEDI_TAG_BYTES, nonce, JEDI_NONCE_BYTES, NULL, 0, (void *)plaintext, out,
                   (uint32_t)size, true, out + size);
}

static bool seal(flow_t *flow, uint32_t sequence, uint8_t *out) {
    bool has_expired = keys.sealing != SEALING_SHARED_KEY && platform_now_us() >= plan.next_us;
    if (state != READY || !session_is_current || has_expired) {
        return false;
    }
    uint8_t reading[CONSOLE_MAX_SEALED_BYTES];
    size_t overhead =
        keys.sealing == SEALING_JEDI_SIGNED ? JEDI_SIGNED_OVERHEAD_BYTES : JEDI_READING_OVERHEAD_BYTES;
    size_t size = PLAN(flow)->size_bytes - overhead, sealed_size;
    message_write(flow, sequence, false, 0, reading, size);
    last_sealed_ms = readers_ms();
    insist(jedi_seal(&session, encrypt, last_sealed_ms, reading, size, out, &sealed_size));
    return true;
}

static void load(void) {
    job_status = jedi_sensor_load(&sensor, parameters, provided[PROVISION_PARAMETERS].size, (const char *)uri,
                                  provided[PROVISION_URI].size, keys.boot_count);
    if (job_status == JEDI_OK && keys.sealing == SEALING_JEDI_SIGNED) {
        job_status = jedi_sensor_load_signing_key(&sensor, key, provided[PROVISION_KEY].size);
    }
}

static void rotate(void) {
    job_status = jedi_sensor_rotate(&sensor, &rotation, &session, wrapped->bytes, sizeof wrapped->bytes,
                                    &wrapped->size);
}

/* No later reading of the session will disclose the links that authenticate its last ones. */
static void disclose_later(flow_t *flow) {
    for (unsigned index = 0; last_sealed_ms && session.schedule.intervals && index < COUNT(disclosures);
         index++) {
        if (!disclosures[index].note.flow) {
            uint64_t at_ms = last_sealed_ms + JEDI_DISCLOSURE_LAG * (uint64_t)plan.interval_ms;
            insist(jedi_disclose(&session, at_ms, disclosures[index].bytes));
            notes_send(&disclosures[index].note, flow, disclosures[index].bytes, JEDI_DISCLOSURE_BYTES,
                       (at_ms - plan.clock_offset_ms) * 1000);
            break;
        }
    }
    last_sealed_ms = 0;
}

static void start_rotation(flow_t *flow) {
    wrapped = !wrapped_keys[0].note.flow   ? &wrapped_keys[0]
              : !wrapped_keys[1].note.flow ? &wrapped_keys[1]
                                           : NULL;
    if (!wrapped) { /* the earlier keys have not got through */
        timers_start(&timer, platform_now_us() + RETRY_US);
        return;
    }
    disclose_later(flow);
    uint32_t intervals = (uint32_t)(plan.rotation_us / 1000 / plan.interval_ms + 2);
    rotation = (jedi_rotation){.hour = plan.hour, .revoked = revoked};
    if (keys.sealing == SEALING_JEDI_SIGNED) {
        rotation.schedule = (jedi_schedule){readers_ms(), plan.interval_ms, intervals};
    }
    platform_random(rotation.entropy, sizeof rotation.entropy);
    session_is_current = true; /* unless a revocation comes meanwhile */
    state = ROTATING;
    platform_start_job(rotate);
}

static void start_shared_session(flow_t *flow) {
    platform_random(rotation.entropy, sizeof rotation.entropy);
    jedi_session_from_shared_key(&session, key, rotation.entropy, keys.boot_count);
    session_is_current = true;
    source_resume(flow);
}

static void end_job(flow_t *flow) {
    insist(job_status);
    bool has_rotated = state == ROTATING;
    state = READY;
    if (has_rotated) {
        notes_send(&wrapped->note, flow, wrapped->bytes, wrapped->size, 0);
        source_resume(flow);
    }
}

void sealing_service(void) {
    if (state == UNPROVIDED || platform_job_is_running()) {
        return;
    }
    flow_t *flow = plan.rotation_us ? flows_find(plan.flow) : NULL;
    if (state != READY) {
        end_job(flow);
    }
    uint64_t now_us = platform_now_us();
    if (!flow || now_us < plan.start_us || (session_is_current && keys.sealing == SEALING_SHARED_KEY)) {
        return;
    }
    for (; now_us >= plan.next_us; plan.next_us += plan.rotation_us) {
        plan.hour++;
        session_is_current = false;
    }
    if (keys.sealing == SEALING_SHARED_KEY) {
        start_shared_session(flow);
    } else if (!session_is_current && (now_us < PLAN(flow)->stop_us || flow->sealed < flow->queued)) {
        timers_start(&timer, plan.next_us);
        start_rotation(flow);
    }
}

/* The server sends only revocations. One that is known already costs no rotation. */
void notes_on_block(flow_t *, uint16_t, uint8_t, bool, const uint8_t *bytes, size_t count) {
    jedi_revocations before = revoked;
    if (jedi_revoke(&revoked, bytes, count) == JEDI_OK && memcmp(&before, &revoked, sizeof revoked) != 0) {
        session_is_current = false;
        platform_request_service();
    }
}

void sealing_init(void) {
    flows_seal = seal;
}

otError sealing_provide(const provide_t *command, size_t data_size) {
    if (command->what >= COUNT(provided) || command->offset + data_size > provided[command->what].capacity) {
        return OT_ERROR_INVALID_ARGS;
    }
    if (state == UNPROVIDED) {
        memcpy(provided[command->what].bytes + command->offset, command + 1, data_size);
        provided[command->what].size = command->offset + data_size;
    }
    return OT_ERROR_NONE;
}

otError sealing_load(const load_keys_t *command) {
    if (state != UNPROVIDED) {
        return OT_ERROR_NONE;
    }
    keys = *command;
    state = keys.sealing == SEALING_SHARED_KEY ? READY : LOADING;
    if (state == LOADING) {
        platform_start_job(load);
    }
    size_t size = provided[PROVISION_REVOCATIONS].size;
    return !size || jedi_revoke(&revoked, known_revocations, size) == JEDI_OK ? OT_ERROR_NONE
                                                                              : OT_ERROR_INVALID_ARGS;
}

otError sealing_start(const start_rotations_t *command) {
    if (command->rotation_us < 1000000 || command->rotation_us >= PERIODIC_LONGEST_US ||
        !command->interval_ms) {
        return OT_ERROR_INVALID_ARGS;
    }
    if (!plan.rotation_us) {
        plan = *command;
        timers_start(&timer, plan.start_us);
    }
    return OT_ERROR_NONE;
}
