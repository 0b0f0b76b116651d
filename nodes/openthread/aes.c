/* OpenThread's AES on the platform's, and on the chip Mbed TLS's too. A context holds the key as it is. */
#include "platforms/aes.h"

#include <mbedtls/aes.h>
#include <mbedtls/platform_util.h>
#include <openthread/platform/crypto.h>
#include <string.h>

/* A user's tree that has longer keys keeps OpenThread's own functions, which call Mbed TLS. */
#ifdef MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH
otError otPlatCryptoAesInit(otCryptoContext *context) {
    return context->mContextSize < sizeof(aes_block_t) ? OT_ERROR_FAILED : OT_ERROR_NONE;
}

otError otPlatCryptoAesSetKey(otCryptoContext *context, const otCryptoKey *key) {
    if (key->mKeyLength != sizeof(aes_block_t)) {
        return OT_ERROR_FAILED;
    }
    memcpy(context->mContext, key->mKey, sizeof(aes_block_t));
    return OT_ERROR_NONE;
}

otError otPlatCryptoAesEncrypt(otCryptoContext *context, const uint8_t *clear, uint8_t *cipher) {
    aes_encrypt(context->mContext, clear, cipher);
    return OT_ERROR_NONE;
}

otError otPlatCryptoAesFree(otCryptoContext *context) {
    memset(context->mContext, 0, sizeof(aes_block_t));
    return OT_ERROR_NONE;
}
#endif

#ifdef MBEDTLS_AES_ALT
void mbedtls_aes_init(mbedtls_aes_context *context) {
    *context = (mbedtls_aes_context){0};
}

void mbedtls_aes_free(mbedtls_aes_context *context) {
    if (context) {
        mbedtls_platform_zeroize(context, sizeof *context);
    }
}

int mbedtls_aes_setkey_enc(mbedtls_aes_context *context, const unsigned char *key, unsigned bits) {
    if (bits != 8 * sizeof context->key) {
        return MBEDTLS_ERR_AES_INVALID_KEY_LENGTH;
    }
    memcpy(context->key, key, sizeof context->key);
    return 0;
}

int mbedtls_aes_crypt_ecb(mbedtls_aes_context *context, int mode, const unsigned char clear[AES_BLOCK_BYTES],
                          unsigned char cipher[AES_BLOCK_BYTES]) {
    if (mode != MBEDTLS_AES_ENCRYPT) {
        return MBEDTLS_ERR_AES_BAD_INPUT_DATA;
    }
    aes_encrypt((const aes_block_t *)context->key, clear, cipher);
    return 0;
}
#endif
