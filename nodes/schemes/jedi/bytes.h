/* Hashing, wiping and big-endian fields. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define JEDI_HASH_BYTES 32
#define JEDI_ENTROPY_BYTES 32
#define JEDI_CHECKSUM_BYTES 8

/* Keeps the hash's uses apart. The numbers are part of the formats. */
typedef enum {
    JEDI_FOR_COMPONENT = 1,
    JEDI_FOR_MESSAGE = 2,
    JEDI_FOR_MASK = 3,
    JEDI_FOR_CHECKSUM = 4,
    JEDI_FOR_DRAW = 5,
    JEDI_FOR_SEED = 6,
    JEDI_FOR_SESSION_KEY = 7,
    JEDI_FOR_CONFIRMATION = 8,
    JEDI_FOR_LINK = 9,
    JEDI_FOR_MAC = 10,
    JEDI_FOR_SHARED_KEY = 11,
} jedi_hash_use;

/* A stream of secrets from one seed, which must be fresh and random: SHA-256 in counter mode. */
typedef struct {
    uint8_t seed[JEDI_ENTROPY_BYTES];
    uint32_t drawn;
} jedi_random;

/* The first `out_size` bytes of SHA-256(use, key, SHA-256(data)). Both sizes are at most 32. */
void jedi_hash(uint8_t *out, size_t out_size, jedi_hash_use use, const uint8_t *key, size_t key_size,
               const void *data, size_t size);
void jedi_draw(jedi_random *random, uint8_t *out, size_t size);
void jedi_wipe(void *secret, size_t size);

/* These return where the next field starts. */
uint8_t *jedi_put_number(uint8_t *out, uint64_t number, size_t size);
uint8_t *jedi_put_bytes(uint8_t *out, const void *bytes, size_t size);

uint64_t jedi_get_number(const uint8_t *in, size_t size);
