/* What Mbed TLS has whatever OpenThread's options are. Secure flows need it. */
#pragma once

#define MBEDTLS_KEY_EXCHANGE_PSK_ENABLED
#define MBEDTLS_SSL_COOKIE_C
#define MBEDTLS_SSL_SRV_C

/* OpenThread's 900 bytes cannot hold CoAP's largest block. */
#if MBEDTLS_SSL_MAX_CONTENT_LEN < 1232
#undef MBEDTLS_SSL_MAX_CONTENT_LEN
#define MBEDTLS_SSL_MAX_CONTENT_LEN 1232
#endif

/* A user's tree may ask for more of AES than the chip's ECB peripheral does, and then keeps the software. */
#if defined(__x86_64__)
#define MBEDTLS_AESNI_C /* it uses its tables on a processor without the instructions */
#elif defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH) && defined(MBEDTLS_BLOCK_CIPHER_NO_DECRYPT) &&            \
    !defined(MBEDTLS_CIPHER_MODE_CTR) && !defined(MBEDTLS_CIPHER_MODE_CFB) &&                                \
    !defined(MBEDTLS_CIPHER_MODE_OFB)
#define MBEDTLS_AES_ALT
#endif
