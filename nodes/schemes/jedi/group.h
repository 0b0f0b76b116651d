/* What JEDI needs of BLS12-381 beyond blst: powers in G2 and GT, and decoders that check the group.
 *
 * No branch and no address depends on a scalar or on a valid element.
 */
#pragma once

#include <blst.h>

#include "jedi/bytes.h"
#include "jedi/status.h"

#define JEDI_G1_BYTES 48
#define JEDI_G2_BYTES 96
#define JEDI_GT_BYTES 288 /* half of an Fp12 element: see jedi_gt_write */
#define JEDI_COMB_TEETH 4
#define JEDI_COMB_ENTRIES (1u << JEDI_COMB_TEETH)

/* Lim and Lee's comb: entry i is the sum of 2^(64 j) times the base, over the bits j of i. */
typedef struct {
    blst_p2_affine entries[JEDI_COMB_ENTRIES];
} jedi_g2_table;

typedef struct {
    blst_fp12 entries[JEDI_COMB_ENTRIES];
} jedi_gt_table;

void jedi_draw_scalar(jedi_random *random, blst_scalar *out);

void jedi_g1_multiply(blst_p1 *out, const blst_p1 *point, const blst_scalar *scalar);
void jedi_g2_tabulate(jedi_g2_table *table, const blst_p2_affine *base);
void jedi_g2_multiply(blst_p2 *out, const jedi_g2_table *table, const blst_scalar *scalar);
void jedi_gt_tabulate(jedi_gt_table *table, const blst_fp12 *base);
void jedi_gt_power(blst_fp12 *out, const jedi_gt_table *table, const blst_scalar *scalar);

void jedi_pair(blst_fp12 *out, const blst_p1_affine *p, const blst_p2_affine *q);
/* e(p, q) / e(r, s), with one final exponentiation. */
void jedi_pair_ratio(blst_fp12 *out, const blst_p1_affine *p, const blst_p2_affine *q,
                     const blst_p1_affine *r, const blst_p2_affine *s);

/* The readers refuse the identity, which no honest party sends. */
jedi_status jedi_g1_read(blst_p1_affine *out, const uint8_t in[JEDI_G1_BYTES]);
jedi_status jedi_g2_read(blst_p2_affine *out, const uint8_t in[JEDI_G2_BYTES]);
jedi_status jedi_gt_read(blst_fp12 *out, const uint8_t in[JEDI_GT_BYTES]);
void jedi_gt_write(uint8_t out[JEDI_GT_BYTES], const blst_fp12 *element);
