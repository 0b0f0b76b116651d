#include "jedi/bytes.h"

#include <blst.h>
#include <string.h>

void jedi_hash(uint8_t *out, size_t out_size, jedi_hash_use use, const uint8_t *key, size_t key_size,
               const void *data, size_t size) {
    uint8_t input[1 + 2 * JEDI_HASH_BYTES] = {(uint8_t)use}, digest[JEDI_HASH_BYTES];
    blst_sha256(jedi_put_bytes(input + 1, key, key_size), data, size);
    blst_sha256(digest, input, 1 + key_size + JEDI_HASH_BYTES);
    memcpy(out, digest, out_size);
    jedi_wipe(input, sizeof input);
    jedi_wipe(digest, sizeof digest);
}

void jedi_draw(jedi_random *random, uint8_t *out, size_t size) {
    for (size_t done = 0; done < size; done += JEDI_HASH_BYTES) {
        uint8_t counter[4];
        jedi_put_number(counter, random->drawn++, sizeof counter);
        size_t part = size - done < JEDI_HASH_BYTES ? size - done : JEDI_HASH_BYTES;
        jedi_hash(out + done, part, JEDI_FOR_DRAW, random->seed, sizeof random->seed, counter,
                  sizeof counter);
    }
}

void jedi_wipe(void *secret, size_t size) {
    memset(secret, 0, size);
    __asm__ volatile("" : : "r"(secret) : "memory"); /* or the compiler drops a store that nothing reads */
}

uint8_t *jedi_put_number(uint8_t *out, uint64_t number, size_t size) {
    for (size_t index = size; index-- > 0; number >>= 8) {
        out[index] = (uint8_t)number;
    }
    return out + size;
}

uint8_t *jedi_put_bytes(uint8_t *out, const void *bytes, size_t size) {
    if (size > 0) {
        memcpy(out, bytes, size);
    }
    return out + size;
}

uint64_t jedi_get_number(const uint8_t *in, size_t size) {
    uint64_t number = 0;
    for (size_t index = 0; index < size; index++) {
        number = number << 8 | in[index];
    }
    return number;
}
