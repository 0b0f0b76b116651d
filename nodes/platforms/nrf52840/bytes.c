/* These take words where newlib's small build takes bytes. An application may define its own. */
#include <stdint.h>
#include <string.h>

#include "openthread/libraries/xor.h"

#define WORD_BYTES sizeof(loose_word_t)
/* The compiler would turn their loops into calls of themselves. */
#define REPLACEABLE __attribute__((weak, optimize("no-tree-loop-distribute-patterns")))

REPLACEABLE void *memset(void *memory, int value, size_t count) {
    uint8_t *at = memory, *end = at + count;
    while ((uintptr_t)at % WORD_BYTES && at < end) {
        *at++ = (uint8_t)value;
    }
    uint32_t word = (uint8_t)value * 0x01010101u;
    for (; (size_t)(end - at) >= 4 * WORD_BYTES; at += 4 * WORD_BYTES) {
        loose_word_t *words = (loose_word_t *)at;
        words[0] = words[1] = words[2] = words[3] = word;
    }
    for (; (size_t)(end - at) >= WORD_BYTES; at += WORD_BYTES) {
        *(loose_word_t *)at = word;
    }
    while (at < end) {
        *at++ = (uint8_t)value;
    }
    return memory;
}

REPLACEABLE int memcmp(const void *first, const void *second, size_t count) {
    const uint8_t *one = first, *other = second;
    for (; count >= WORD_BYTES; one += WORD_BYTES, other += WORD_BYTES, count -= WORD_BYTES) {
        uint32_t word = *(const loose_word_t *)one, other_word = *(const loose_word_t *)other;
        if (word != other_word) {
            return __builtin_bswap32(word) < __builtin_bswap32(other_word) ? -1 : 1;
        }
    }
    for (; count--; one++, other++) {
        if (*one != *other) {
            return *one - *other;
        }
    }
    return 0;
}

REPLACEABLE void *memmove(void *target, const void *source, size_t count) {
    uint8_t *to = target;
    const uint8_t *from = source;
    if ((uintptr_t)to - (uintptr_t)from < count) {
        while (count--) {
            to[count] = from[count];
        }
    } else if ((uintptr_t)from - (uintptr_t)to < count) {
        while (count--) {
            *to++ = *from++;
        }
    } else {
        memcpy(target, source, count);
    }
    return target;
}
