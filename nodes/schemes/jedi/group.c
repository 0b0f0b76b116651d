#include "jedi/group.h"

#include <string.h>

#define SCALAR_BITS 255
#define COMB_COLUMNS (256 / JEDI_COMB_TEETH)
#define FP_BYTES 48

typedef uint32_t __attribute__((may_alias)) word;

void jedi_draw_scalar(jedi_random *random, blst_scalar *out) {
    uint8_t wide[64]; /* twice the order's width, so that the remainder is uniform */
    jedi_draw(random, wide, sizeof wide);
    blst_scalar_from_le_bytes(out, wide, sizeof wide);
    jedi_wipe(wide, sizeof wide);
}

void jedi_g1_multiply(blst_p1 *out, const blst_p1 *point, const blst_scalar *scalar) {
    blst_p1_mult(out, point, scalar->b, SCALAR_BITS);
}

/* Reads every entry, and keeps the one that this column of the scalar names. */
static void look_up(void *out, const void *entries, size_t entry_size, const blst_scalar *scalar,
                    unsigned column) {
    uint32_t wanted = 0;
    for (unsigned tooth = 0; tooth < JEDI_COMB_TEETH; tooth++) {
        unsigned bit = tooth * COMB_COLUMNS + column;
        wanted |= ((uint32_t)scalar->b[bit / 8] >> bit % 8 & 1) << tooth;
    }
    const word *next = entries;
    word *kept = out;
    memset(out, 0, entry_size);
    for (uint32_t entry = 0; entry < JEDI_COMB_ENTRIES; entry++) {
        uint32_t mask = 0 - (((entry ^ wanted) - 1) >> 31);
        __asm__("" : "+r"(mask)); /* or the compiler may turn the mask into a branch */
        for (size_t index = 0; index < entry_size / sizeof(word); index++) {
            kept[index] |= *next++ & mask;
        }
    }
}

void jedi_g2_tabulate(jedi_g2_table *table, const blst_p2_affine *base) {
    blst_p2 sums[JEDI_COMB_ENTRIES];
    blst_p2_from_affine(&sums[1], base);
    for (unsigned tooth = 2; tooth < JEDI_COMB_ENTRIES; tooth *= 2) {
        sums[tooth] = sums[tooth / 2];
        for (unsigned column = 0; column < COMB_COLUMNS; column++) {
            blst_p2_double(&sums[tooth], &sums[tooth]);
        }
        for (unsigned lower = 1; lower < tooth; lower++) {
            blst_p2_add_or_double(&sums[tooth + lower], &sums[tooth], &sums[lower]);
        }
    }
    table->entries[0] = (blst_p2_affine){0}; /* blst's point at infinity */
    blst_p2s_to_affine(&table->entries[1], (const blst_p2 *[]){&sums[1], NULL}, JEDI_COMB_ENTRIES - 1);
}

void jedi_g2_multiply(blst_p2 *out, const jedi_g2_table *table, const blst_scalar *scalar) {
    blst_p2_affine entry;
    *out = (blst_p2){0};
    for (unsigned column = COMB_COLUMNS; column-- > 0;) {
        look_up(&entry, table->entries, sizeof entry, scalar, column);
        blst_p2_double(out, out);
        blst_p2_add_or_double_affine(out, out, &entry);
    }
    jedi_wipe(&entry, sizeof entry);
}

void jedi_gt_tabulate(jedi_gt_table *table, const blst_fp12 *base) {
    blst_fp12 *products = table->entries;
    products[0] = *blst_fp12_one();
    products[1] = *base;
    for (unsigned tooth = 2; tooth < JEDI_COMB_ENTRIES; tooth *= 2) {
        products[tooth] = products[tooth / 2];
        for (unsigned column = 0; column < COMB_COLUMNS; column++) {
            blst_fp12_cyclotomic_sqr(&products[tooth], &products[tooth]);
        }
        for (unsigned lower = 1; lower < tooth; lower++) {
            blst_fp12_mul(&products[tooth + lower], &products[tooth], &products[lower]);
        }
    }
}

void jedi_gt_power(blst_fp12 *out, const jedi_gt_table *table, const blst_scalar *scalar) {
    blst_fp12 entry;
    look_up(out, table->entries, sizeof entry, scalar, COMB_COLUMNS - 1);
    for (unsigned column = COMB_COLUMNS - 1; column-- > 0;) {
        look_up(&entry, table->entries, sizeof entry, scalar, column);
        blst_fp12_cyclotomic_sqr(out, out);
        blst_fp12_mul(out, out, &entry);
    }
    jedi_wipe(&entry, sizeof entry);
}

void jedi_pair(blst_fp12 *out, const blst_p1_affine *p, const blst_p2_affine *q) {
    blst_miller_loop(out, q, p);
    blst_final_exp(out, out);
}

void jedi_pair_ratio(blst_fp12 *out, const blst_p1_affine *p, const blst_p2_affine *q,
                     const blst_p1_affine *r, const blst_p2_affine *s) {
    blst_fp12 divisor;
    blst_miller_loop(out, q, p);
    blst_miller_loop(&divisor, s, r);
    blst_fp12_conjugate(&divisor); /* the inverse, once the final exponentiation is done */
    blst_fp12_mul(out, out, &divisor);
    blst_final_exp(out, out);
    jedi_wipe(&divisor, sizeof divisor);
}

jedi_status jedi_g1_read(blst_p1_affine *out, const uint8_t in[JEDI_G1_BYTES]) {
    bool is_valid = blst_p1_uncompress(out, in) == BLST_SUCCESS && !blst_p1_affine_is_inf(out) &&
                    blst_p1_affine_in_g1(out);
    return is_valid ? JEDI_OK : JEDI_BAD_POINT;
}

jedi_status jedi_g2_read(blst_p2_affine *out, const uint8_t in[JEDI_G2_BYTES]) {
    bool is_valid = blst_p2_uncompress(out, in) == BLST_SUCCESS && !blst_p2_affine_is_inf(out) &&
                    blst_p2_affine_in_g2(out);
    return is_valid ? JEDI_OK : JEDI_BAD_POINT;
}

/* An element a + b w of GT has norm 1, so it is (c + w) / (c - w) for one c in Fp6: c = (1 + a) / b. */
void jedi_gt_write(uint8_t out[JEDI_GT_BYTES], const blst_fp12 *element) {
    blst_fp12 c = {.fp6 = {element->fp6[0]}}, b = {.fp6 = {element->fp6[1]}};
    blst_fp2_add(&c.fp6[0].fp2[0], &c.fp6[0].fp2[0], &blst_fp12_one()->fp6[0].fp2[0]);
    blst_fp12_inverse(&b, &b);
    blst_fp12_mul(&c, &c, &b);
    for (unsigned index = 0; index < JEDI_GT_BYTES / FP_BYTES; index++) {
        blst_bendian_from_fp(out + index * FP_BYTES, &c.fp6[0].fp2[index / 2].fp[index % 2]);
    }
}

static bool read_fp(blst_fp *out, const uint8_t in[FP_BYTES]) {
    if (in[0] >= 0x20) { /* more than 381 bits, which the multiplication does not take */
        return false;
    }
    uint8_t reduced[FP_BYTES];
    blst_fp_from_bendian(out, in);
    blst_bendian_from_fp(reduced, out);
    return memcmp(reduced, in, FP_BYTES) == 0;
}

jedi_status jedi_gt_read(blst_fp12 *out, const uint8_t in[JEDI_GT_BYTES]) {
    *out = (blst_fp12){.fp6[1] = blst_fp12_one()->fp6[0]};
    for (unsigned index = 0; index < JEDI_GT_BYTES / FP_BYTES; index++) {
        if (!read_fp(&out->fp6[0].fp2[index / 2].fp[index % 2], in + index * FP_BYTES)) {
            return JEDI_BAD_POINT;
        }
    }
    blst_fp12 divisor = *out;
    blst_fp12_conjugate(&divisor);
    blst_fp12_inverse(&divisor, &divisor);
    blst_fp12_mul(out, out, &divisor);
    return blst_fp12_in_group(out) ? JEDI_OK : JEDI_BAD_POINT;
}
