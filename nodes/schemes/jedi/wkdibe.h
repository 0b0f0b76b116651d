/* WKD-IBE with signatures (Kumar's dissertation, 7.3.1 and 7.4.2), written additively.
 *
 * For a pattern S, Q = g3 + the sum of S(i) h_i. A key for it is k0 = master + r Q, k1 = r g, and
 * b_i = r h_i for each slot that it may still fill. g is G2's standard generator.
 */
#pragma once

#include "jedi/group.h"
#include "jedi/pattern.h"

#define JEDI_SECRET_BYTES 16
#define JEDI_CIPHERTEXT_BYTES (JEDI_SECRET_BYTES + JEDI_G2_BYTES + JEDI_G1_BYTES)
#define JEDI_SIGNATURE_BYTES (JEDI_G1_BYTES + JEDI_G2_BYTES)

typedef struct {
    uint32_t tree_depth;
    uint8_t fingerprint[JEDI_CHECKSUM_BYTES];
    blst_p1_affine g3, h[JEDI_MAX_SLOTS];
    jedi_g2_table g;
    jedi_gt_table pairing; /* of e(master, g), the paper's e(g1, g2) */
} jedi_params;

typedef struct {
    jedi_pattern pattern;
    uint64_t open_slots; /* bit i: it has b[i] */
    blst_p1_affine k0, b[JEDI_MAX_SLOTS];
    blst_p2_affine k1;
} jedi_key;

/* A pattern's Q, or a key's k0 for that pattern. Moving it costs a multiplication for each slot that differs.
 */
typedef struct {
    jedi_pattern pattern;
    blst_p1 point;
} jedi_prepared;

static inline unsigned jedi_slot_count(const jedi_params *params) {
    return JEDI_TREE_SLOT + params->tree_depth;
}

static inline bool jedi_slot_is_open(const jedi_key *key, unsigned slot) {
    return key->open_slots >> slot & 1;
}

/* `root` is a key with every slot free, which can do all that the master key can. It leaves the fingerprint
 * to jedi_params_read. */
jedi_status jedi_setup(jedi_params *params, jedi_key *root, unsigned tree_depth, jedi_random *random);

/* KeyDer. The new key cannot fill the `closed_slots`. `out` is not `key`. */
jedi_status jedi_derive(jedi_key *out, const jedi_params *params, const jedi_key *key,
                        const jedi_pattern *pattern, uint64_t closed_slots, jedi_random *random);
/* Whether the authority made every part of the key, for the key's pattern. */
jedi_status jedi_key_check(const jedi_params *params, const jedi_key *key, jedi_random *random);

void jedi_precompute(jedi_prepared *q, const jedi_params *params, const jedi_pattern *pattern);
void jedi_adjust(jedi_prepared *q, const jedi_params *params, const jedi_pattern *pattern);
/* NonDelegableKeyDer and AdjustNonDelegable. The result shares the key's randomness: never hand it out. */
jedi_status jedi_qualify(jedi_prepared *k0, const jedi_key *key, const jedi_pattern *pattern);
jedi_status jedi_adjust_qualified(jedi_prepared *k0, const jedi_key *key, const jedi_pattern *pattern);

/* A hash of the GT element masks the secret, which spares sending one. Nothing here detects a change. */
void jedi_encrypt(uint8_t out[JEDI_CIPHERTEXT_BYTES], const jedi_params *params, const jedi_prepared *q,
                  const uint8_t secret[JEDI_SECRET_BYTES], jedi_random *random);
jedi_status jedi_decrypt(uint8_t secret[JEDI_SECRET_BYTES], const jedi_key *key, const jedi_pattern *pattern,
                         const uint8_t ciphertext[JEDI_CIPHERTEXT_BYTES]);

/* `q` and `k0` are for the same pattern. */
jedi_status jedi_sign(uint8_t out[JEDI_SIGNATURE_BYTES], const jedi_params *params, const jedi_key *key,
                      const jedi_prepared *q, const jedi_prepared *k0, const uint8_t *message, size_t size,
                      jedi_random *random);
jedi_status jedi_verify(const jedi_params *params, const jedi_prepared *q, const uint8_t *message,
                        size_t size, const uint8_t signature[JEDI_SIGNATURE_BYTES]);
