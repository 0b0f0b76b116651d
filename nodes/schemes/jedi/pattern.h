/* WKD-IBE's patterns, and how a URI, a time and a subtree of the revocation tree fill their slots. */
#pragma once

#include <blst.h>

#include "jedi/bytes.h"
#include "jedi/status.h"

#define JEDI_URI_SLOTS 14
#define JEDI_TIME_SLOTS 6 /* year, month, five days, day, six hours, hour */
#define JEDI_MAX_TREE_DEPTH 16
#define JEDI_MAX_URI_BYTES 255
#define JEDI_END_HOUR 70389504u /* hours count from 1970 in UTC; this one starts 9999-12-31 */

enum {
    JEDI_TIME_SLOT = JEDI_URI_SLOTS,
    JEDI_PURPOSE_SLOT = JEDI_TIME_SLOT + JEDI_TIME_SLOTS,
    JEDI_MESSAGE_SLOT, /* the paper's h_s */
    JEDI_TREE_SLOT,
    JEDI_MAX_SLOTS = JEDI_TREE_SLOT + JEDI_MAX_TREE_DEPTH,
};

/* So that a reader cannot sign, and a sensor cannot read. */
typedef enum { JEDI_ANY_PURPOSE, JEDI_READ, JEDI_SIGN } jedi_purpose;

/* Zero is a free slot. Patterns are public. */
typedef struct {
    blst_scalar slots[JEDI_MAX_SLOTS];
} jedi_pattern;

/* The leaves whose numbers start with the `depth` bits of `index`. */
typedef struct {
    uint32_t depth, index;
} jedi_subtree;

bool jedi_slot_is_free(const jedi_pattern *pattern, unsigned slot);

/* A key's URI may have `+` for a component and `*` at its end. */
jedi_status jedi_pattern_set_uri(jedi_pattern *pattern, const char *uri, size_t size, bool allow_wildcards);
/* The period around `hour` that the first `depth` time slots describe. */
jedi_status jedi_pattern_set_time(jedi_pattern *pattern, uint32_t hour, unsigned depth);
void jedi_pattern_set_purpose(jedi_pattern *pattern, jedi_purpose purpose);
void jedi_pattern_set_subtree(jedi_pattern *pattern, const jedi_subtree *subtree);

/* A value for a slot that is neither zero nor one of the small numbers. */
void jedi_hash_to_slot(blst_scalar *out, jedi_hash_use use, const void *data, size_t size);
