/* Mbed TLS uses the processor's AES instructions, or its tables where there are none. */
#include "platforms/aes.h"

#include <mbedtls/aes.h>
#include <string.h>

/* The keys of the MAC and of MLE, and both again while the key changes. */
#define KEPT_KEYS 4

static mbedtls_aes_context *expanded(const aes_block_t *key) {
    static aes_block_t keys[KEPT_KEYS];
    static mbedtls_aes_context contexts[KEPT_KEYS];
    static size_t expansions;
    for (size_t place = 0; place < KEPT_KEYS && place < expansions; place++) {
        if (memcmp(&keys[place], key, sizeof *key) == 0) {
            return &contexts[place];
        }
    }
    size_t oldest = expansions++ % KEPT_KEYS;
    keys[oldest] = *key;
    mbedtls_aes_setkey_enc(&contexts[oldest], key->bytes, 8 * AES_BLOCK_BYTES);
    return &contexts[oldest];
}

void aes_encrypt(const aes_block_t *key, const uint8_t *clear, uint8_t *cipher) {
    mbedtls_aes_crypt_ecb(expanded(key), MBEDTLS_AES_ENCRYPT, clear, cipher);
}
