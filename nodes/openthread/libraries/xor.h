#pragma once

#include <stddef.h>
#include <stdint.h>

/* Both targets load and store a word at any address. */
typedef uint32_t __attribute__((aligned(1), may_alias)) loose_word_t;

/* `sum` may be one of the other two. */
__attribute__((always_inline)) static inline void xor_bytes(uint8_t *sum, const uint8_t *first,
                                                            const uint8_t *second, size_t count) {
    size_t at = 0;
    for (; at + sizeof(loose_word_t) <= count; at += sizeof(loose_word_t)) {
        *(loose_word_t *)(sum + at) =
            *(const loose_word_t *)(first + at) ^ *(const loose_word_t *)(second + at);
    }
    for (; at < count; at++) {
        sum[at] = first[at] ^ second[at];
    }
}
