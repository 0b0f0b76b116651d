/* Public parameters and keys as bytes, with every point compressed. */
#pragma once

#include "jedi/wkdibe.h"

#define JEDI_FORMAT 1
#define JEDI_SLOT_MASK_BYTES 5

/* The format, the tree's depth, the pairing, g3, each h_i, and a checksum that is also the fingerprint. */
#define JEDI_PARAMS_BYTES(tree_depth)                                                                        \
    (2 + JEDI_GT_BYTES + (1 + JEDI_TREE_SLOT + (size_t)(tree_depth)) * JEDI_G1_BYTES + JEDI_CHECKSUM_BYTES)
/* The mask of open slots, k1, k0 and each b_i. The pattern travels beside them. */
#define JEDI_KEY_BYTES(open_slots)                                                                           \
    (JEDI_SLOT_MASK_BYTES + JEDI_G2_BYTES + (1 + (size_t)(open_slots)) * JEDI_G1_BYTES)

/* The writers return the size. */
size_t jedi_params_write(uint8_t *out, const jedi_params *params);
size_t jedi_key_write(uint8_t *out, const jedi_key *key);

/* It also builds the tables. */
jedi_status jedi_params_read(jedi_params *params, const uint8_t *in, size_t size);
jedi_status jedi_key_read(jedi_key *key, const jedi_params *params, const jedi_pattern *pattern,
                          const uint8_t *in, size_t size);
