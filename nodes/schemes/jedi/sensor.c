#include "jedi/sensor.h"

#include <string.h>

#define SIGNING_KEY_HEADER_BYTES 6

jedi_status jedi_sensor_load(jedi_sensor *sensor, const uint8_t *params, size_t params_size, const char *uri,
                             size_t uri_size, uint32_t boot_count) {
    uint32_t rotations = sensor->rotations; /* loading again in one boot must not repeat a session */
    jedi_wipe(sensor, sizeof *sensor);
    sensor->rotations = rotations;
    jedi_pattern pattern = {0};
    JEDI_TRY(jedi_pattern_set_uri(&pattern, uri, uri_size, false));
    JEDI_TRY(jedi_params_read(&sensor->params, params, params_size));
    jedi_precompute(&sensor->q, &sensor->params, &pattern);
    memcpy(sensor->uri, uri, uri_size);
    sensor->uri_size = (uint8_t)uri_size;
    sensor->boot_count = boot_count;
    sensor->is_loaded = true;
    return JEDI_OK;
}

static jedi_status make_pattern(jedi_pattern *pattern, const jedi_sensor *sensor, jedi_purpose purpose,
                                uint32_t hour, unsigned time_depth) {
    *pattern = sensor->q.pattern; /* for its URI */
    jedi_pattern_set_subtree(pattern, &(jedi_subtree){0});
    jedi_pattern_set_purpose(pattern, purpose);
    return jedi_pattern_set_time(pattern, hour, time_depth);
}

jedi_status jedi_sensor_load_signing_key(jedi_sensor *sensor, const uint8_t *key, size_t size) {
    sensor->has_signing_key = false;
    if (!sensor->is_loaded || size < SIGNING_KEY_HEADER_BYTES + JEDI_CHECKSUM_BYTES ||
        key[0] != JEDI_FORMAT) {
        return JEDI_MALFORMED;
    }
    size -= JEDI_CHECKSUM_BYTES;
    uint8_t owner[JEDI_HASH_BYTES], checksum[JEDI_CHECKSUM_BYTES];
    jedi_hash(owner, sizeof owner, JEDI_FOR_CHECKSUM, sensor->params.fingerprint, JEDI_CHECKSUM_BYTES,
              sensor->uri, sensor->uri_size);
    jedi_hash(checksum, sizeof checksum, JEDI_FOR_CHECKSUM, owner, sizeof owner, key, size);
    if (memcmp(checksum, key + size, sizeof checksum) != 0) {
        return JEDI_MALFORMED;
    }
    jedi_pattern pattern;
    JEDI_TRY(make_pattern(&pattern, sensor, JEDI_SIGN, (uint32_t)jedi_get_number(key + 2, 4), key[1]));
    JEDI_TRY(jedi_key_read(&sensor->signing_key, &sensor->params, &pattern, key + SIGNING_KEY_HEADER_BYTES,
                           size - SIGNING_KEY_HEADER_BYTES));
    JEDI_TRY(jedi_qualify(&sensor->k0, &sensor->signing_key, &pattern));
    sensor->has_signing_key = jedi_slot_is_open(&sensor->signing_key, JEDI_MESSAGE_SLOT);
    return sensor->has_signing_key ? JEDI_OK : JEDI_NOT_COVERED;
}

static jedi_status prepare_signing(jedi_sensor *sensor, const jedi_schedule *schedule,
                                   const jedi_pattern *pattern) {
    if (schedule->intervals > JEDI_MAX_INTERVALS || schedule->interval_ms == 0) {
        return JEDI_OUT_OF_RANGE;
    }
    return sensor->has_signing_key ? jedi_adjust_qualified(&sensor->k0, &sensor->signing_key, pattern)
                                   : JEDI_NOT_COVERED;
}

static void seed_rotation(jedi_random *random, jedi_sensor *sensor, const jedi_rotation *rotation) {
    uint8_t context[3 * 4 + JEDI_MAX_URI_BYTES];
    uint8_t *next = jedi_put_number(context, sensor->boot_count, 4);
    next = jedi_put_number(next, sensor->rotations++, 4);
    next = jedi_put_number(next, rotation->hour, 4);
    next = jedi_put_bytes(next, sensor->uri, sensor->uri_size);
    jedi_hash(random->seed, sizeof random->seed, JEDI_FOR_SEED, rotation->entropy, sizeof rotation->entropy,
              context, (size_t)(next - context));
    random->drawn = 0;
}

/* Each subtree gets its own randomness. If they shared it, their points would combine into a revoked leaf's.
 */
static uint8_t *put_ciphertexts(uint8_t *next, jedi_sensor *sensor, jedi_pattern *pattern,
                                const jedi_revocations *revoked, const uint8_t *secret, jedi_random *random) {
    jedi_pattern_set_purpose(pattern, JEDI_READ);
    jedi_subtree subtree;
    for (uint32_t leaf = 0; jedi_next_subtree(&subtree, revoked, sensor->params.tree_depth, &leaf);) {
        jedi_pattern_set_subtree(pattern, &subtree);
        jedi_adjust(&sensor->q, &sensor->params, pattern);
        next = jedi_put_number(jedi_put_number(next, subtree.depth, 1), subtree.index, 2);
        jedi_encrypt(next, &sensor->params, &sensor->q, secret, random);
        next += JEDI_CIPHERTEXT_BYTES;
    }
    return next;
}

jedi_status jedi_sensor_rotate(jedi_sensor *sensor, const jedi_rotation *rotation, jedi_session *session,
                               uint8_t *wrapped, size_t capacity, size_t *wrapped_size) {
    if (!sensor->is_loaded) {
        return JEDI_MALFORMED;
    }
    const jedi_schedule *schedule = &rotation->schedule;
    bool is_signed = schedule->intervals > 0;
    unsigned ciphertexts = jedi_cover_size(&rotation->revoked, sensor->params.tree_depth);
    size_t size = JEDI_WRAPPED_KEY_BYTES(sensor->uri_size, ciphertexts, is_signed);
    if (ciphertexts > JEDI_MAX_CIPHERTEXTS || size > capacity) {
        return JEDI_NO_ROOM;
    }
    jedi_pattern pattern;
    JEDI_TRY(make_pattern(&pattern, sensor, JEDI_SIGN, rotation->hour, JEDI_TIME_SLOTS));
    JEDI_TRY(is_signed ? prepare_signing(sensor, schedule, &pattern) : JEDI_OK);

    jedi_random random;
    uint8_t secret[JEDI_SECRET_BYTES], anchor[JEDI_LINK_BYTES];
    seed_rotation(&random, sensor, rotation);
    jedi_draw(&random, secret, sizeof secret);
    jedi_session_begin(session, schedule, &random, anchor);

    uint8_t *next = jedi_put_number(wrapped, is_signed ? JEDI_SIGNED_WRAPPED_KEY : JEDI_WRAPPED_KEY, 1);
    next = jedi_put_bytes(next, session->id, sizeof session->id);
    next = jedi_put_bytes(next, sensor->params.fingerprint, JEDI_AUTHORITY_BYTES);
    next = jedi_put_number(next, rotation->hour, 4);
    next = jedi_put_bytes(jedi_put_number(next, sensor->uri_size, 1), sensor->uri, sensor->uri_size);
    next = jedi_put_number(next, ciphertexts, 1);
    next = put_ciphertexts(next, sensor, &pattern, &rotation->revoked, secret, &random);
    if (is_signed) {
        next = jedi_put_number(next, schedule->start_ms, 8);
        next = jedi_put_number(next, schedule->interval_ms, 4);
        next = jedi_put_number(next, schedule->intervals, 2);
        next = jedi_put_bytes(next, anchor, sizeof anchor);
    }
    /* Both depend on every byte so far, so a reader notices any change. */
    size_t body_size = (size_t)(next - wrapped);
    jedi_session_set_key(session, JEDI_FOR_SESSION_KEY, secret, wrapped, body_size);
    jedi_hash(next, JEDI_TAG_BYTES, JEDI_FOR_CONFIRMATION, secret, sizeof secret, wrapped, body_size);

    jedi_status status = JEDI_OK;
    if (is_signed) {
        jedi_adjust(&sensor->q, &sensor->params, &sensor->k0.pattern);
        status = jedi_sign(next + JEDI_TAG_BYTES, &sensor->params, &sensor->signing_key, &sensor->q,
                           &sensor->k0, wrapped, body_size + JEDI_TAG_BYTES, &random);
    }
    jedi_wipe(secret, sizeof secret);
    jedi_wipe(&random, sizeof random);
    *wrapped_size = size;
    return status;
}
