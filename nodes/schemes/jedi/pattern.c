#include "jedi/pattern.h"

#include <string.h>

#define TERMINATOR 1 /* the paper's $ */
#define DAYS_IN_400_YEARS 146097
#define DAYS_FROM_1600_TO_1970 135140

/* The paper hashes times too. Small numbers are as distinct, and make an adjustment nearly free. */
static blst_scalar small(uint32_t number) {
    return (blst_scalar){{(uint8_t)number, (uint8_t)(number >> 8)}};
}

bool jedi_slot_is_free(const jedi_pattern *pattern, unsigned slot) {
    return memcmp(&pattern->slots[slot], &(blst_scalar){0}, sizeof(blst_scalar)) == 0;
}

void jedi_hash_to_slot(blst_scalar *out, jedi_hash_use use, const void *data, size_t size) {
    jedi_hash(out->b, sizeof out->b - 1, use, NULL, 0, data, size);
    out->b[sizeof out->b - 1] = 1;
}

jedi_status jedi_pattern_set_uri(jedi_pattern *pattern, const char *uri, size_t size, bool allow_wildcards) {
    if (size == 0 || size > JEDI_MAX_URI_BYTES) {
        return JEDI_BAD_URI;
    }
    memset(pattern->slots, 0, JEDI_URI_SLOTS * sizeof(blst_scalar));
    unsigned depth = 0;
    bool is_prefix = false;
    for (size_t start = 0, end; start <= size; start = end + 1) {
        bool has_wildcard = false;
        for (end = start; end < size && uri[end] != '/'; end++) {
            has_wildcard |= uri[end] == '*' || uri[end] == '+';
        }
        if (end == start || is_prefix || (has_wildcard && (!allow_wildcards || end - start > 1))) {
            return JEDI_BAD_URI;
        }
        if (uri[start] == '*') {
            is_prefix = true;
        } else if (depth == JEDI_URI_SLOTS) {
            return JEDI_URI_TOO_DEEP;
        } else if (has_wildcard) {
            depth++;
        } else {
            jedi_hash_to_slot(&pattern->slots[depth++], JEDI_FOR_COMPONENT, uri + start, end - start);
        }
    }
    if (!is_prefix && depth < JEDI_URI_SLOTS) {
        pattern->slots[depth++] = small(TERMINATOR);
    }
    /* With no fixed slot behind it, a `+` would also match a shorter URI's terminator. */
    return depth > 0 && jedi_slot_is_free(pattern, depth - 1) ? JEDI_BAD_URI : JEDI_OK;
}

static uint32_t leap_days(uint32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static uint32_t days_in_month(uint32_t year, uint32_t month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 ? leap_days(year) : 0);
}

jedi_status jedi_pattern_set_time(jedi_pattern *pattern, uint32_t hour, unsigned depth) {
    if (hour >= JEDI_END_HOUR || depth > JEDI_TIME_SLOTS) {
        return JEDI_OUT_OF_RANGE;
    }
    uint32_t day = hour / 24 + DAYS_FROM_1600_TO_1970, month = 0;
    uint32_t year = 1600 + day / DAYS_IN_400_YEARS * 400;
    for (day %= DAYS_IN_400_YEARS; day >= 365 + leap_days(year); year++) {
        day -= 365 + leap_days(year);
    }
    for (; day >= days_in_month(year, month); month++) {
        day -= days_in_month(year, month);
    }
    uint32_t five_days = day / 5 < 5 ? day / 5 : 5; /* the sixth runs to the month's end */
    const uint32_t values[] = {year, month + 1, five_days + 1, day + 1, hour % 24 / 6 + 1, hour % 24 + 1};
    for (unsigned level = 0; level < JEDI_TIME_SLOTS; level++) {
        pattern->slots[JEDI_TIME_SLOT + level] = small(level < depth ? values[level] : 0);
    }
    return JEDI_OK;
}

void jedi_pattern_set_purpose(jedi_pattern *pattern, jedi_purpose purpose) {
    pattern->slots[JEDI_PURPOSE_SLOT] = small(purpose);
}

void jedi_pattern_set_subtree(jedi_pattern *pattern, const jedi_subtree *subtree) {
    for (unsigned level = 0; level < JEDI_MAX_TREE_DEPTH; level++) {
        uint32_t turn = level < subtree->depth ? 1 + (subtree->index >> (subtree->depth - 1 - level) & 1) : 0;
        pattern->slots[JEDI_TREE_SLOT + level] = small(turn);
    }
}
