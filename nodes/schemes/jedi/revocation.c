#include "jedi/revocation.h"

static jedi_status add_range(jedi_revocations *revoked, struct jedi_leaves added) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < revoked->count; index++) {
        struct jedi_leaves old = revoked->ranges[index];
        if (old.last + 1 < added.first || added.last + 1 < old.first) {
            revoked->ranges[kept++] = old;
        } else {
            added.first = old.first < added.first ? old.first : added.first;
            added.last = old.last > added.last ? old.last : added.last;
        }
    }
    if (kept == JEDI_MAX_REVOKED_RANGES) {
        return JEDI_NO_ROOM;
    }
    revoked->ranges[kept] = added;
    revoked->count = kept + 1;
    return JEDI_OK;
}

jedi_status jedi_revoke(jedi_revocations *revoked, const uint8_t *ranges, size_t size) {
    if (size % JEDI_REVOKED_RANGE_BYTES != 0) {
        return JEDI_MALFORMED;
    }
    jedi_revocations grown = *revoked;
    for (size_t offset = 0; offset < size; offset += JEDI_REVOKED_RANGE_BYTES) {
        struct jedi_leaves range = {(uint16_t)jedi_get_number(ranges + offset, 2),
                                    (uint16_t)jedi_get_number(ranges + offset + 2, 2)};
        JEDI_TRY(range.first <= range.last ? add_range(&grown, range) : JEDI_MALFORMED);
    }
    *revoked = grown;
    return JEDI_OK;
}

bool jedi_next_subtree(jedi_subtree *out, const jedi_revocations *revoked, unsigned tree_depth,
                       uint32_t *leaf) {
    const struct jedi_leaves *const past = revoked->ranges + revoked->count;
    for (const struct jedi_leaves *range = revoked->ranges; range < past; range++) {
        if (range->first <= *leaf && *leaf <= range->last) {
            *leaf = range->last + 1u;
        }
    }
    uint32_t end = 1u << tree_depth;
    for (const struct jedi_leaves *range = revoked->ranges; range < past; range++) {
        if (*leaf < range->first && range->first < end) {
            end = range->first;
        }
    }
    if (*leaf >= end) {
        return false;
    }
    unsigned height = 0;
    while (*leaf % (2u << height) == 0 && *leaf + (2u << height) <= end) {
        height++;
    }
    *out = (jedi_subtree){.depth = tree_depth - height, .index = *leaf >> height};
    *leaf += 1u << height;
    return true;
}

unsigned jedi_cover_size(const jedi_revocations *revoked, unsigned tree_depth) {
    unsigned count = 0;
    jedi_subtree subtree;
    for (uint32_t leaf = 0; jedi_next_subtree(&subtree, revoked, tree_depth, &leaf);) {
        count++;
    }
    return count;
}
