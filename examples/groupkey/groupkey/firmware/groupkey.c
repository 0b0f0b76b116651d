/* A sealed reading is its boot's number (4), its own number in that boot (4), the ciphertext and the tag. */
#include <string.h>

#include "schemes/scheme.h"

static const uint8_t *key;
static struct {
    uint32_t boot, reading;
} header;

static int take_keys(const scheme_keys_t *keys) {
    if (keys->count != 1 || keys->parts[0].size != SCHEME_KEY_BYTES) {
        return -1;
    }
    key = keys->parts[0].bytes;
    header.boot = keys->boot_count;
    return sizeof header + SCHEME_TAG_BYTES;
}

static int seal(const uint8_t *reading, size_t size, uint8_t *out) {
    uint8_t nonce[SCHEME_NONCE_BYTES] = {0};
    memcpy(nonce, &header, sizeof header);
    memcpy(out, &header, sizeof header);
    scheme_encrypt(out + sizeof header, key, nonce, reading, size);
    return ++header.reading == 0; /* an error, before a nonce comes again */
}

const scheme_t groupkey_scheme = {.take_keys = take_keys, .seal = seal};
