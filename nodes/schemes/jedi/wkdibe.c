#include "jedi/wkdibe.h"

#include <string.h>

static size_t bit_length(const blst_scalar *scalar) {
    size_t bits = 8 * sizeof scalar->b;
    while (bits > 0 && !(scalar->b[(bits - 1) / 8] >> (bits - 1) % 8 & 1)) {
        bits--;
    }
    return bits;
}

/* Adds (to - from) base. The time depends on those two, which are public, and not on the points. */
static void add_difference(blst_p1 *sum, const blst_p1_affine *base, const blst_scalar *from,
                           const blst_scalar *to) {
    if (memcmp(from, to, sizeof *to) == 0) {
        return;
    }
    blst_scalar up, down;
    blst_sk_sub_n_check(&up, to, from);
    blst_sk_sub_n_check(&down, from, to);
    bool is_down = bit_length(&down) < bit_length(&up);
    const blst_scalar *step = is_down ? &down : &up;
    blst_p1 term;
    blst_p1_from_affine(&term, base);
    blst_p1_mult(&term, &term, step->b, bit_length(step));
    blst_p1_cneg(&term, is_down);
    blst_p1_add_or_double(sum, sum, &term);
    jedi_wipe(&term, sizeof term);
}

static void move(jedi_prepared *prepared, const blst_p1_affine *bases, unsigned slots,
                 const jedi_pattern *to) {
    for (unsigned slot = 0; slot < slots; slot++) {
        add_difference(&prepared->point, &bases[slot], &prepared->pattern.slots[slot], &to->slots[slot]);
    }
    prepared->pattern = *to;
}

void jedi_precompute(jedi_prepared *q, const jedi_params *params, const jedi_pattern *pattern) {
    memset(&q->pattern, 0, sizeof q->pattern);
    blst_p1_from_affine(&q->point, &params->g3);
    jedi_adjust(q, params, pattern);
}

void jedi_adjust(jedi_prepared *q, const jedi_params *params, const jedi_pattern *pattern) {
    move(q, params->h, jedi_slot_count(params), pattern);
}

jedi_status jedi_qualify(jedi_prepared *k0, const jedi_key *key, const jedi_pattern *pattern) {
    k0->pattern = key->pattern;
    blst_p1_from_affine(&k0->point, &key->k0);
    return jedi_adjust_qualified(k0, key, pattern);
}

jedi_status jedi_adjust_qualified(jedi_prepared *k0, const jedi_key *key, const jedi_pattern *pattern) {
    for (unsigned slot = 0; slot < JEDI_MAX_SLOTS; slot++) {
        if (!jedi_slot_is_open(key, slot) &&
            memcmp(&key->pattern.slots[slot], &pattern->slots[slot], sizeof(blst_scalar)) != 0) {
            return JEDI_NOT_COVERED;
        }
    }
    move(k0, key->b, JEDI_MAX_SLOTS, pattern);
    return JEDI_OK;
}

/* ResampleKey's first two parts: k0 + t q, and k1 + t g. */
static void resample(blst_p1_affine *new_k0, blst_p2_affine *new_k1, const jedi_params *params,
                     const blst_p1 *k0, const blst_p2_affine *k1, const blst_p1 *q, const blst_scalar *t) {
    blst_p1 first;
    jedi_g1_multiply(&first, q, t);
    blst_p1_add_or_double(&first, &first, k0);
    blst_p1_to_affine(new_k0, &first);
    blst_p2 second;
    jedi_g2_multiply(&second, &params->g, t);
    blst_p2_add_or_double_affine(&second, &second, k1);
    blst_p2_to_affine(new_k1, &second);
    jedi_wipe(&first, sizeof first);
    jedi_wipe(&second, sizeof second);
}

/* start + t base */
static void add_multiple(blst_p1_affine *out, const blst_p1_affine *start, const blst_p1_affine *base,
                         const blst_scalar *t) {
    blst_p1 sum;
    blst_p1_from_affine(&sum, base);
    jedi_g1_multiply(&sum, &sum, t);
    blst_p1_add_or_double_affine(&sum, &sum, start);
    blst_p1_to_affine(out, &sum);
    jedi_wipe(&sum, sizeof sum);
}

static void draw_point(blst_p1_affine *out, jedi_random *random) {
    blst_scalar logarithm;
    jedi_draw_scalar(random, &logarithm);
    add_multiple(out, &(blst_p1_affine){0}, blst_p1_affine_generator(), &logarithm);
    jedi_wipe(&logarithm, sizeof logarithm);
}

jedi_status jedi_setup(jedi_params *params, jedi_key *root, unsigned tree_depth, jedi_random *random) {
    if (tree_depth > JEDI_MAX_TREE_DEPTH) {
        return JEDI_OUT_OF_RANGE;
    }
    memset(params, 0, sizeof *params);
    params->tree_depth = tree_depth;
    draw_point(&params->g3, random);
    for (unsigned slot = 0; slot < jedi_slot_count(params); slot++) {
        draw_point(&params->h[slot], random);
    }
    /* The master key is the key with r = 0, whose other parts are the identity. */
    jedi_key master = {.open_slots = (1ull << jedi_slot_count(params)) - 1};
    draw_point(&master.k0, random);
    blst_fp12 pairing;
    jedi_pair(&pairing, &master.k0, blst_p2_affine_generator());
    jedi_gt_tabulate(&params->pairing, &pairing);
    jedi_g2_tabulate(&params->g, blst_p2_affine_generator());
    jedi_status status = jedi_derive(root, params, &master, &master.pattern, 0, random);
    jedi_wipe(&master, sizeof master);
    return status;
}

jedi_status jedi_derive(jedi_key *out, const jedi_params *params, const jedi_key *key,
                        const jedi_pattern *pattern, uint64_t closed_slots, jedi_random *random) {
    jedi_prepared q, k0;
    JEDI_TRY(jedi_qualify(&k0, key, pattern));
    jedi_precompute(&q, params, pattern);
    blst_scalar t;
    jedi_draw_scalar(random, &t);
    memset(out, 0, sizeof *out);
    out->pattern = *pattern;
    resample(&out->k0, &out->k1, params, &k0.point, &key->k1, &q.point, &t);
    for (unsigned slot = 0; slot < jedi_slot_count(params); slot++) {
        if (jedi_slot_is_open(key, slot) && jedi_slot_is_free(pattern, slot) && !(closed_slots >> slot & 1)) {
            out->open_slots |= 1ull << slot;
            add_multiple(&out->b[slot], &key->b[slot], &params->h[slot], &t);
        }
    }
    jedi_wipe(&t, sizeof t);
    jedi_wipe(&k0.point, sizeof k0.point);
    return JEDI_OK;
}

/* e(k0, g) = e(master, g) e(q, k1) holds for a key, and so for a signature. */
static jedi_status check_pair(const jedi_params *params, const blst_p1 *q, const blst_p1_affine *k0,
                              const blst_p2_affine *k1) {
    blst_p1_affine affine_q;
    blst_p1_to_affine(&affine_q, q);
    blst_fp12 ratio;
    jedi_pair_ratio(&ratio, k0, blst_p2_affine_generator(), &affine_q, k1);
    return blst_fp12_is_equal(&ratio, &params->pairing.entries[1]) ? JEDI_OK : JEDI_BAD_SIGNATURE;
}

jedi_status jedi_key_check(const jedi_params *params, const jedi_key *key, jedi_random *random) {
    /* Filling the open slots at random checks all of the b_i with one equation. */
    jedi_pattern filled = key->pattern;
    for (unsigned slot = 0; slot < JEDI_MAX_SLOTS; slot++) {
        if (jedi_slot_is_open(key, slot)) {
            jedi_draw(random, filled.slots[slot].b, JEDI_SECRET_BYTES);
        }
    }
    jedi_prepared q, k0;
    JEDI_TRY(jedi_qualify(&k0, key, &filled));
    jedi_precompute(&q, params, &filled);
    blst_p1_affine affine_k0;
    blst_p1_to_affine(&affine_k0, &k0.point);
    jedi_status status = check_pair(params, &q.point, &affine_k0, &key->k1);
    jedi_wipe(&k0.point, sizeof k0.point);
    jedi_wipe(&affine_k0, sizeof affine_k0);
    return status;
}

/* Wipes `shared`. */
static void apply_mask(uint8_t *out, const uint8_t *in, blst_fp12 *shared) {
    uint8_t encoded[2 * JEDI_GT_BYTES], mask[JEDI_SECRET_BYTES];
    blst_bendian_from_fp12(encoded, shared);
    jedi_hash(mask, sizeof mask, JEDI_FOR_MASK, NULL, 0, encoded, sizeof encoded);
    for (size_t index = 0; index < sizeof mask; index++) {
        out[index] = in[index] ^ mask[index];
    }
    jedi_wipe(shared, sizeof *shared);
    jedi_wipe(encoded, sizeof encoded);
    jedi_wipe(mask, sizeof mask);
}

void jedi_encrypt(uint8_t out[JEDI_CIPHERTEXT_BYTES], const jedi_params *params, const jedi_prepared *q,
                  const uint8_t secret[JEDI_SECRET_BYTES], jedi_random *random) {
    blst_scalar s;
    jedi_draw_scalar(random, &s);
    blst_fp12 shared;
    jedi_gt_power(&shared, &params->pairing, &s);
    apply_mask(out, secret, &shared);
    blst_p2 y;
    jedi_g2_multiply(&y, &params->g, &s);
    blst_p2_compress(out + JEDI_SECRET_BYTES, &y);
    blst_p1 z;
    jedi_g1_multiply(&z, &q->point, &s);
    blst_p1_compress(out + JEDI_SECRET_BYTES + JEDI_G2_BYTES, &z);
    jedi_wipe(&s, sizeof s);
}

jedi_status jedi_decrypt(uint8_t secret[JEDI_SECRET_BYTES], const jedi_key *key, const jedi_pattern *pattern,
                         const uint8_t ciphertext[JEDI_CIPHERTEXT_BYTES]) {
    blst_p2_affine y;
    blst_p1_affine z, affine_k0;
    JEDI_TRY(jedi_g2_read(&y, ciphertext + JEDI_SECRET_BYTES));
    JEDI_TRY(jedi_g1_read(&z, ciphertext + JEDI_SECRET_BYTES + JEDI_G2_BYTES));
    jedi_prepared k0;
    JEDI_TRY(jedi_qualify(&k0, key, pattern));
    blst_p1_to_affine(&affine_k0, &k0.point);
    blst_fp12 shared;
    jedi_pair_ratio(&shared, &affine_k0, &y, &z, &key->k1);
    apply_mask(secret, ciphertext, &shared);
    jedi_wipe(&k0.point, sizeof k0.point);
    jedi_wipe(&affine_k0, sizeof affine_k0);
    return JEDI_OK;
}

static void add_message(blst_p1 *sum, const blst_p1_affine *base, const uint8_t *message, size_t size) {
    blst_scalar digest;
    jedi_hash_to_slot(&digest, JEDI_FOR_MESSAGE, message, size);
    add_difference(sum, base, &(blst_scalar){0}, &digest);
}

jedi_status jedi_sign(uint8_t out[JEDI_SIGNATURE_BYTES], const jedi_params *params, const jedi_key *key,
                      const jedi_prepared *q, const jedi_prepared *k0, const uint8_t *message, size_t size,
                      jedi_random *random) {
    if (!jedi_slot_is_open(key, JEDI_MESSAGE_SLOT) ||
        memcmp(&q->pattern, &k0->pattern, sizeof q->pattern) != 0) {
        return JEDI_NOT_COVERED;
    }
    blst_p1 full_q = q->point, full_k0 = k0->point;
    add_message(&full_q, &params->h[JEDI_MESSAGE_SLOT], message, size);
    /* The text's SignPrepared leaves this term out, and would not verify. */
    add_message(&full_k0, &key->b[JEDI_MESSAGE_SLOT], message, size);
    blst_scalar t;
    jedi_draw_scalar(random, &t);
    blst_p1_affine s0;
    blst_p2_affine s1;
    resample(&s0, &s1, params, &full_k0, &key->k1, &full_q, &t);
    blst_p1_affine_compress(out, &s0);
    blst_p2_affine_compress(out + JEDI_G1_BYTES, &s1);
    jedi_wipe(&t, sizeof t);
    jedi_wipe(&full_k0, sizeof full_k0);
    return JEDI_OK;
}

jedi_status jedi_verify(const jedi_params *params, const jedi_prepared *q, const uint8_t *message,
                        size_t size, const uint8_t signature[JEDI_SIGNATURE_BYTES]) {
    blst_p1_affine s0;
    blst_p2_affine s1;
    JEDI_TRY(jedi_g1_read(&s0, signature));
    JEDI_TRY(jedi_g2_read(&s1, signature + JEDI_G1_BYTES));
    blst_p1 full_q = q->point;
    add_message(&full_q, &params->h[JEDI_MESSAGE_SLOT], message, size);
    return check_pair(params, &full_q, &s0, &s1);
}
