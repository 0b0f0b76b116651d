/* What a sensor does between rotations: AES-CCM, and the hash chain that extends one signature to every
 * reading.
 *
 *   reading         kind, session id (6), counter (3), ciphertext, tag (8)
 *   signed reading  the same, then: disclosed link's number (2), that link (16), MAC (8)
 *   disclosure      kind, session id (6), link's number (2), that link (16)
 *
 * In interval n of a session, counted from 0, link n is disclosed and link n + 2 makes the MACs.
 * Link 0 is the signed anchor.
 */
#pragma once

#include "jedi/bytes.h"
#include "jedi/status.h"

#define JEDI_AES_KEY_BYTES 16
#define JEDI_NONCE_BYTES 13
#define JEDI_TAG_BYTES 8
#define JEDI_SESSION_ID_BYTES 6
#define JEDI_COUNTER_BYTES 3
#define JEDI_LINK_BYTES 16
#define JEDI_DISCLOSURE_LAG 2
#define JEDI_MAX_INTERVALS 4096
#define JEDI_CHECKPOINTS 32
#define JEDI_MAX_READING_BYTES 65535 /* CCM's limit with this nonce */

#define JEDI_READING_OVERHEAD_BYTES (1 + JEDI_SESSION_ID_BYTES + JEDI_COUNTER_BYTES + JEDI_TAG_BYTES)
#define JEDI_SIGNED_OVERHEAD_BYTES (JEDI_READING_OVERHEAD_BYTES + 2 + JEDI_LINK_BYTES + JEDI_TAG_BYTES)
#define JEDI_DISCLOSURE_BYTES (1 + JEDI_SESSION_ID_BYTES + 2 + JEDI_LINK_BYTES)

/* A message's first byte. Its upper half is the format's version. */
typedef enum {
    JEDI_WRAPPED_KEY = 0x10,
    JEDI_SIGNED_WRAPPED_KEY,
    JEDI_READING,
    JEDI_SIGNED_READING,
    JEDI_DISCLOSURE,
} jedi_message_kind;

/* AES-128-CCM with no associated data. It writes `size` bytes and then the tag. */
typedef void jedi_ccm(uint8_t *out, const uint8_t key[JEDI_AES_KEY_BYTES],
                      const uint8_t nonce[JEDI_NONCE_BYTES], const uint8_t *plaintext, size_t size);

/* Times are on any clock that the sensor and its readers share. */
typedef struct {
    uint64_t start_ms;
    uint32_t interval_ms; /* a reading must reach its readers within this time */
    uint32_t intervals;   /* 0 in a session without a signature */
} jedi_schedule;

/* Never store one, or seal with two copies: its counter is the nonce. One of zeros refuses to seal. */
typedef struct {
    uint8_t key[JEDI_AES_KEY_BYTES];
    uint8_t id[JEDI_SESSION_ID_BYTES];
    uint32_t nonces_left;
    jedi_schedule schedule;
    uint8_t checkpoints[JEDI_CHECKPOINTS][JEDI_LINK_BYTES]; /* evenly spaced, from the last link down */
} jedi_session;

/* `out` takes `size` bytes and the overhead, and does not overlap `reading`. */
jedi_status jedi_seal(jedi_session *session, jedi_ccm *ccm, uint64_t now_ms, const uint8_t *reading,
                      size_t size, uint8_t *out, size_t *out_size);
/* Lets readers authenticate the last readings of a signed session. Send it two intervals after them. */
jedi_status jedi_disclose(const jedi_session *session, uint64_t now_ms, uint8_t out[JEDI_DISCLOSURE_BYTES]);
/* The AES-only baseline: a session under a key that the readers already have. */
void jedi_session_from_shared_key(jedi_session *session, const uint8_t shared_key[JEDI_AES_KEY_BYTES],
                                  const uint8_t entropy[JEDI_ENTROPY_BYTES], uint32_t boot_count);

/* For the rotation: draws the id and the chain. The session seals once it has been given its key. */
void jedi_session_begin(jedi_session *session, const jedi_schedule *schedule, jedi_random *random,
                        uint8_t anchor[JEDI_LINK_BYTES]);
void jedi_session_set_key(jedi_session *session, jedi_hash_use use, const uint8_t secret[JEDI_AES_KEY_BYTES],
                          const uint8_t *context, size_t size);
/* Turns link `from` into the earlier link `to`. */
void jedi_chain_descend(uint8_t link[JEDI_LINK_BYTES], const uint8_t id[JEDI_SESSION_ID_BYTES], uint32_t from,
                        uint32_t to);
