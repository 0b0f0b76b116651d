#include "jedi/encoding.h"

#include <string.h>

static uint8_t *put_g1(uint8_t *out, const blst_p1_affine *point) {
    blst_p1_affine_compress(out, point);
    return out + JEDI_G1_BYTES;
}

size_t jedi_params_write(uint8_t *out, const jedi_params *params) {
    out[0] = JEDI_FORMAT;
    out[1] = (uint8_t)params->tree_depth;
    jedi_gt_write(out + 2, &params->pairing.entries[1]);
    uint8_t *next = put_g1(out + 2 + JEDI_GT_BYTES, &params->g3);
    for (unsigned slot = 0; slot < jedi_slot_count(params); slot++) {
        next = put_g1(next, &params->h[slot]);
    }
    jedi_hash(next, JEDI_CHECKSUM_BYTES, JEDI_FOR_CHECKSUM, NULL, 0, out, (size_t)(next - out));
    return JEDI_PARAMS_BYTES(params->tree_depth);
}

jedi_status jedi_params_read(jedi_params *params, const uint8_t *in, size_t size) {
    if (size < 2 || in[0] != JEDI_FORMAT || in[1] > JEDI_MAX_TREE_DEPTH || size != JEDI_PARAMS_BYTES(in[1])) {
        return JEDI_MALFORMED;
    }
    size_t checked = size - JEDI_CHECKSUM_BYTES;
    jedi_hash(params->fingerprint, JEDI_CHECKSUM_BYTES, JEDI_FOR_CHECKSUM, NULL, 0, in, checked);
    if (memcmp(params->fingerprint, in + checked, JEDI_CHECKSUM_BYTES) != 0) {
        return JEDI_MALFORMED;
    }
    params->tree_depth = in[1];
    blst_fp12 pairing;
    JEDI_TRY(jedi_gt_read(&pairing, in + 2));
    const uint8_t *points = in + 2 + JEDI_GT_BYTES;
    JEDI_TRY(jedi_g1_read(&params->g3, points));
    for (unsigned slot = 0; slot < jedi_slot_count(params); slot++) {
        JEDI_TRY(jedi_g1_read(&params->h[slot], points + (1 + slot) * JEDI_G1_BYTES));
    }
    jedi_gt_tabulate(&params->pairing, &pairing);
    jedi_g2_tabulate(&params->g, blst_p2_affine_generator());
    return JEDI_OK;
}

size_t jedi_key_write(uint8_t *out, const jedi_key *key) {
    uint8_t *next = jedi_put_number(out, key->open_slots, JEDI_SLOT_MASK_BYTES);
    blst_p2_affine_compress(next, &key->k1);
    next = put_g1(next + JEDI_G2_BYTES, &key->k0);
    for (unsigned slot = 0; slot < JEDI_MAX_SLOTS; slot++) {
        if (jedi_slot_is_open(key, slot)) {
            next = put_g1(next, &key->b[slot]);
        }
    }
    return (size_t)(next - out);
}

jedi_status jedi_key_read(jedi_key *key, const jedi_params *params, const jedi_pattern *pattern,
                          const uint8_t *in, size_t size) {
    if (size < JEDI_SLOT_MASK_BYTES) {
        return JEDI_MALFORMED;
    }
    key->pattern = *pattern;
    key->open_slots = jedi_get_number(in, JEDI_SLOT_MASK_BYTES);
    if (key->open_slots >> jedi_slot_count(params) ||
        size != JEDI_KEY_BYTES(__builtin_popcountll(key->open_slots))) {
        return JEDI_MALFORMED;
    }
    JEDI_TRY(jedi_g2_read(&key->k1, in + JEDI_SLOT_MASK_BYTES));
    const uint8_t *point = in + JEDI_SLOT_MASK_BYTES + JEDI_G2_BYTES;
    JEDI_TRY(jedi_g1_read(&key->k0, point));
    for (unsigned slot = 0; slot < JEDI_MAX_SLOTS; slot++) {
        if (jedi_slot_is_open(key, slot)) {
            if (!jedi_slot_is_free(pattern, slot)) {
                return JEDI_MALFORMED;
            }
            point += JEDI_G1_BYTES;
            JEDI_TRY(jedi_g1_read(&key->b[slot], point));
        }
    }
    return JEDI_OK;
}
