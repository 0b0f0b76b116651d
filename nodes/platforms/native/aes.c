/* With the processor's AES instructions, or with Mbed TLS's tables where there are none. */
#include "platforms/aes.h"

#include <cpuid.h>
#include <mbedtls/aes.h>
#include <string.h>
#include <wmmintrin.h>

#define ROUNDS 10

/* Of the last key, which nearly always is the next one too. */
static aes_block_t expanded_key;
static __m128i round_keys[ROUNDS + 1];
static mbedtls_aes_context tables;
static enum { NOT_YET, BY_INSTRUCTIONS, BY_TABLES } expanded;

static bool has_instructions(void) {
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    return ecx & bit_AES;
}

/* FIPS 197, 5.2 */
__attribute__((target("aes"), noinline)) static void expand(const aes_block_t *key) {
    static const uint8_t round_constants[ROUNDS] = {1, 2, 4, 8, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36};
    expanded_key = *key;
    if (expanded == NOT_YET) {
        expanded = has_instructions() ? BY_INSTRUCTIONS : BY_TABLES;
    }
    if (expanded == BY_TABLES) {
        mbedtls_aes_setkey_enc(&tables, key->bytes, 8 * AES_BLOCK_BYTES);
        return;
    }
    __m128i words = round_keys[0] = _mm_loadu_si128((const void *)key);
    for (int round = 0; round < ROUNDS; round++) {
        __m128i substituted = _mm_shuffle_epi32(_mm_aeskeygenassist_si128(words, 0), 0xFF);
        words ^= _mm_slli_si128(words, 4); /* each word takes in all before it */
        words ^= _mm_slli_si128(words, 8);
        round_keys[round + 1] = words ^= substituted ^ _mm_set1_epi32(round_constants[round]);
    }
}

__attribute__((target("aes"))) void aes_encrypt(const aes_block_t *key, const uint8_t *clear,
                                                uint8_t *cipher) {
    if (__builtin_expect(expanded == NOT_YET || memcmp(key, &expanded_key, sizeof *key) != 0, false)) {
        expand(key);
    }
    if (__builtin_expect(expanded == BY_TABLES, false)) {
        mbedtls_aes_crypt_ecb(&tables, MBEDTLS_AES_ENCRYPT, clear, cipher);
        return;
    }
    __m128i block = _mm_loadu_si128((const void *)clear) ^ round_keys[0];
#pragma GCC unroll 9
    for (int round = 1; round < ROUNDS; round++) {
        block = _mm_aesenc_si128(block, round_keys[round]);
    }
    _mm_storeu_si128((void *)cipher, _mm_aesenclast_si128(block, round_keys[ROUNDS]));
}
