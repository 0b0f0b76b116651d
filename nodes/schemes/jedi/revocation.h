/* The revoked leaves, and the complete subtrees that cover all others. */
#pragma once

#include "jedi/pattern.h"

#define JEDI_MAX_REVOKED_RANGES 32
#define JEDI_REVOKED_RANGE_BYTES 4 /* the first and the last leaf, big-endian */

/* Starts as zeros. No two ranges touch. */
typedef struct {
    uint32_t count;
    struct jedi_leaves {
        uint16_t first, last;
    } ranges[JEDI_MAX_REVOKED_RANGES];
} jedi_revocations;

/* Adds all of the ranges, or none. A list only grows, so old or forged news gives no one access back. */
jedi_status jedi_revoke(jedi_revocations *revoked, const uint8_t *ranges, size_t size);

/* Finds the largest unrevoked subtree from `*leaf` on, and moves `*leaf` past it. Start at zero. */
bool jedi_next_subtree(jedi_subtree *out, const jedi_revocations *revoked, unsigned tree_depth,
                       uint32_t *leaf);
/* How many ciphertexts a rotation needs. */
unsigned jedi_cover_size(const jedi_revocations *revoked, unsigned tree_depth);
