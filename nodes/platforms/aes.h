/* AES-128 in the target's hardware, fast enough for an ACK that is already on its way out. */
#pragma once

#include <stdint.h>

#define AES_BLOCK_BYTES 16

typedef struct __attribute__((aligned(4), may_alias)) {
    uint8_t bytes[AES_BLOCK_BYTES];
} aes_block_t;

/* One block, which may be encrypted in place. From any context. */
void aes_encrypt(const aes_block_t *key, const uint8_t *clear, uint8_t *cipher);
