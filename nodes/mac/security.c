#include "mac/security.h"

#include <stddef.h>
#include <string.h>

#include "openthread/libraries/xor.h"
#include "platforms/platform.h"
#include "trace/activity.h"

#define KEY_INDEXES 128u
#define LEVEL 5

/* The flags of CCM*'s blocks for a header, a MIC of four bytes and lengths of two (annex B.4.1). */
#define FIRST_MIC_BLOCK 0x49
#define STREAM_BLOCK 0x01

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

static size_t part_of_block(size_t size, size_t filled) {
    return size < AES_BLOCK_BYTES - filled ? size : AES_BLOCK_BYTES - filled;
}

/* The first `filled` bytes of the chain's block are taken already. The last block is padded with zeros. */
static void add_to(aes_block_t *chain, size_t filled, const aes_block_t *key, const uint8_t *bytes,
                   size_t size) {
    for (size_t run; size; bytes += run, size -= run, filled = 0) {
        run = part_of_block(size, filled);
        xor_bytes(chain->bytes + filled, chain->bytes + filled, bytes, run);
        aes_encrypt(key, chain->bytes, chain->bytes);
    }
}

static aes_block_t nonce_of(uint32_t frame_counter) {
    aes_block_t nonce = {{[13] = LEVEL}};
    memcpy(nonce.bytes + 1, &(uint64_t){__builtin_bswap64(address)}, sizeof address);
    memcpy(nonce.bytes + 1 + sizeof address, &(uint32_t){__builtin_bswap32(frame_counter)},
           sizeof frame_counter);
    return nonce;
}

static void encrypt_nonce(const aes_block_t *key, aes_block_t *nonce, uint8_t flags, size_t number,
                          aes_block_t *cipher) {
    nonce->bytes[0] = flags;
    nonce->bytes[AES_BLOCK_BYTES - 1] = (uint8_t)number;
    aes_encrypt(key, nonce->bytes, cipher->bytes);
}

void security_seal(uint8_t *psdu, uint8_t length, const frame_parts_t *parts) {
    CORE_NOTE(CIPHER_BEGINS);
    const frame_security_t *header = (const void *)(psdu + parts->security_at);
    const aes_block_t *key = key_of(header->key_index);
    key = key ? key : &settings.keys[SECURITY_CURRENT_KEY]; /* before the stack has given any */
    uint8_t *secret = psdu + parts->secret_at, *mic = psdu + length - FRAME_FCS_BYTES - FRAME_MIC_BYTES;
    size_t secret_size = (size_t)(mic - secret);
    aes_block_t nonce = nonce_of(header->counter), chain, stream;

    encrypt_nonce(key, &nonce, FIRST_MIC_BLOCK, secret_size, &chain);
    chain.bytes[1] ^= parts->secret_at; /* the header's length, in two bytes */
    add_to(&chain, 2, key, psdu, parts->secret_at);
    add_to(&chain, 0, key, secret, secret_size);

    for (size_t at = 0; at < secret_size; at += AES_BLOCK_BYTES) {
        encrypt_nonce(key, &nonce, STREAM_BLOCK, 1 + at / AES_BLOCK_BYTES, &stream);
        xor_bytes(secret + at, secret + at, stream.bytes, part_of_block(secret_size - at, 0));
    }
    encrypt_nonce(key, &nonce, STREAM_BLOCK, 0, &stream);
    xor_bytes(mic, chain.bytes, stream.bytes, FRAME_MIC_BYTES);
    CORE_NOTE(WORK_ENDS);
}
