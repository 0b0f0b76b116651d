/* A sensor's side of JEDI. This is the one header that firmware includes.
 *
 * The three functions here are long jobs. They call nothing outside the library and touch only their
 * arguments, so code that pre-empts them may go on sealing with the previous session.
 *
 *   wrapped key  kind, session id (6), authority (4), hour (4), URI's length (1), URI, count (1),
 *                count times: subtree's depth (1), its index (2), ciphertext (160)
 *                if signed: start (8), interval (4), intervals (2), anchor (16)
 *                confirmation (8); if signed: a signature (144) of all before it
 */
#pragma once

#include "jedi/encoding.h"
#include "jedi/revocation.h"
#include "jedi/session.h"

#define JEDI_AUTHORITY_BYTES 4
#define JEDI_MAX_CIPHERTEXTS 255
#define JEDI_WRAPPED_KEY_BYTES(uri_size, ciphertexts, is_signed)                                             \
    (1 + JEDI_SESSION_ID_BYTES + JEDI_AUTHORITY_BYTES + 4 + 1 + (size_t)(uri_size) + 1 +                     \
     (size_t)(ciphertexts) * (3 + JEDI_CIPHERTEXT_BYTES) + JEDI_TAG_BYTES +                                  \
     ((is_signed) ? 14 + JEDI_LINK_BYTES + JEDI_SIGNATURE_BYTES : 0))
/* The format, the period's depth (1) and an hour in it (4), the key, and a checksum that covers the URI too.
 */
#define JEDI_MAX_SIGNING_KEY_BYTES                                                                           \
    (6 + JEDI_KEY_BYTES(JEDI_URI_SLOTS + JEDI_TIME_SLOTS) + JEDI_CHECKSUM_BYTES)

typedef struct {
    jedi_params params;
    jedi_prepared q, k0;
    jedi_key signing_key;
    bool is_loaded, has_signing_key;
    uint32_t boot_count, rotations;
    uint8_t uri_size;
    char uri[JEDI_MAX_URI_BYTES];
} jedi_sensor;

typedef struct {
    uint8_t entropy[JEDI_ENTROPY_BYTES]; /* fresh for each rotation */
    uint32_t hour;                       /* since 1970, in UTC */
    jedi_schedule schedule;              /* zeros for no signature */
    jedi_revocations revoked;
} jedi_rotation;

/* `sensor` starts as zeros. A `boot_count` from flash keeps sessions apart even if the entropy repeats. */
jedi_status jedi_sensor_load(jedi_sensor *sensor, const uint8_t *params, size_t params_size, const char *uri,
                             size_t uri_size, uint32_t boot_count);
/* Replaces the signing key. After a failure the sensor has none. */
jedi_status jedi_sensor_load_signing_key(jedi_sensor *sensor, const uint8_t *key, size_t size);
/* Makes a new session, and the wrapped key that its readers need once. A failure changes neither. */
jedi_status jedi_sensor_rotate(jedi_sensor *sensor, const jedi_rotation *rotation, jedi_session *session,
                               uint8_t *wrapped, size_t capacity, size_t *wrapped_size);
