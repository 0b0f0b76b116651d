#include "mac/security.h"

#include <stddef.h>

#include "platforms/platform.h"
#include "trace/activity.h"

#define KEY_INDEXES 128u
#define LEVEL 5

/* The flags of CCM*'s blocks for a header, a MIC of four bytes and lengths of two (annex B.4.1). */
#define FIRST_MIC_BLOCK 0x49
#define STREAM_BLOCK 0x01

typedef struct {
    const aes_block_t *key;
    aes_block_t block;
    unsigned filled;
} chain_t;

static security_settings_t settings;
static uint64_t address;
static uint32_t counter;

/* One count runs through all keys. Neighbours change keys at different times, and an ACK takes the key of
 * the frame that it answers, so a count for each key would seem to them to go back. */
void security_configure(const security_settings_t *new_settings, uint64_t own_address) {
    bool starts_over = new_settings->key_index != settings.key_index && counter > UINT32_MAX / 2;
    settings = *new_settings;
    address = own_address;
    counter = starts_over || counter < settings.least_counter ? settings.least_counter : counter;
}

static const aes_block_t *key_of(uint8_t key_index) {
    unsigned place = (unsigned)(key_index - settings.key_index + SECURITY_CURRENT_KEY) % KEY_INDEXES;
    bool is_held = key_index && key_index <= KEY_INDEXES && place < SECURITY_KEYS;
    return is_held ? &settings.keys[place] : NULL;
}

bool security_has_key(uint8_t key_index) {
    return key_of(key_index) != NULL;
}

void security_number(frame_security_t *header) {
    uint32_t lock = platform_lock();
    header->counter = counter++;
    platform_unlock(lock);
    if (!key_of(header->key_index)) {
        header->key_index = settings.key_index;
    }
}

static void end_block(chain_t *chain) {
    if (chain->filled) {
        aes_encrypt(chain->key, &chain->block);
        chain->filled = 0;
    }
}

static void add_to(chain_t *chain, const uint8_t *bytes, unsigned count) {
    while (count--) {
        chain->block.bytes[chain->filled++] ^= *bytes++;
        if (chain->filled == AES_BLOCK_BYTES) {
            end_block(chain);
        }
    }
}

static aes_block_t nonce_of(uint32_t frame_counter) {
    aes_block_t nonce = {{[13] = LEVEL}};
    uint64_t rest = address;
    for (unsigned at = 8; at >= 1; at--, rest >>= 8) {
        nonce.bytes[at] = (uint8_t)rest;
    }
    for (unsigned at = 12; at >= 9; at--, frame_counter >>= 8) {
        nonce.bytes[at] = (uint8_t)frame_counter;
    }
    return nonce;
}

static aes_block_t encrypted(const aes_block_t *key, aes_block_t nonce, uint8_t flags, unsigned number) {
    nonce.bytes[0] = flags;
    nonce.bytes[AES_BLOCK_BYTES - 1] = (uint8_t)number;
    aes_encrypt(key, &nonce);
    return nonce;
}

void security_seal(uint8_t *psdu, uint8_t length, const frame_parts_t *parts) {
    CORE_NOTE(CIPHER_BEGINS);
    const frame_security_t *header = (const void *)(psdu + parts->security_at);
    const aes_block_t *key = key_of(header->key_index);
    key = key ? key : &settings.keys[SECURITY_CURRENT_KEY]; /* before the stack has given any */
    uint8_t *secret = psdu + parts->secret_at, *mic = psdu + length - FRAME_FCS_BYTES - FRAME_MIC_BYTES;
    unsigned secret_size = (unsigned)(mic - secret);
    aes_block_t nonce = nonce_of(header->counter);

    chain_t chain = {key, encrypted(key, nonce, FIRST_MIC_BLOCK, secret_size), 0};
    add_to(&chain, (const uint8_t[]){0, parts->secret_at}, 2);
    add_to(&chain, psdu, parts->secret_at);
    end_block(&chain);
    add_to(&chain, secret, secret_size);
    end_block(&chain);

    for (unsigned number = 1; secret < mic; number++) {
        aes_block_t stream = encrypted(key, nonce, STREAM_BLOCK, number);
        for (unsigned at = 0; at < AES_BLOCK_BYTES && secret < mic; at++) {
            *secret++ ^= stream.bytes[at];
        }
    }
    aes_block_t stream = encrypted(key, nonce, STREAM_BLOCK, 0);
    for (unsigned at = 0; at < FRAME_MIC_BYTES; at++) {
        mic[at] = chain.block.bytes[at] ^ stream.bytes[at];
    }
    CORE_NOTE(WORK_ENDS);
}
