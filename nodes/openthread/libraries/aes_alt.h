/* Mbed TLS's AES on the chip, which nodes/openthread/aes.c defines. The ECB peripheral takes the key as it
 * is. */
#pragma once

#include <stdint.h>

typedef struct mbedtls_aes_context {
    uint32_t key[4];
} mbedtls_aes_context;
