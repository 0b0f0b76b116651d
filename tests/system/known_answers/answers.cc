// Prints what the firmware's ciphers, checksum and byte functions make of inputs of many sizes and places.
#include <application.h>
#include <mbedtls/ccm.h>
#include <openthread/crypto.h>
#include <stdio.h>
#include <string.h>

#include <instance/instance.hpp>
#include <net/checksum.hpp>

#include "platforms/division.h"

#ifdef WITHOUT_AES_NI
#include <sys/mman.h>

extern "C" char mbedtls_aesni_has_support[], mbedtls_aesni_setkey_enc[], mbedtls_aesni_crypt_ecb[];

static void Overwrite(char* function, const char* instructions) {
    void* page = reinterpret_cast<void*>(uintptr_t(function) & ~uintptr_t{4095});
    mprotect(page, 2 * 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    memcpy(function, instructions, strlen(instructions));
}

// From before the boot, this node's code behaves as on a processor without the instructions.
[[gnu::constructor]] static void TakeAesNiAway() {
    Overwrite(mbedtls_aesni_has_support, "\x31\xC0\xC3"); // xor eax, eax; ret
    Overwrite(mbedtls_aesni_setkey_enc, "\x0F\x0B");      // ud2
    Overwrite(mbedtls_aesni_crypt_ecb, "\x0F\x0B");
}
#endif

namespace {

alignas(4) uint8_t source[400], target[400];
const uint8_t *const kKey = source + 1, *const kNonce = source + 20, *const kHeader = source + 41;

void Show(const char* name, unsigned size, const uint8_t* bytes, size_t count) {
    printf("%s %u ", name, size);
    while (count--) {
        printf("%02x", *bytes++);
    }
    printf("\r\n");
}

// The header has a third of the text's size, and the text begins at `size % 4`.
void Encrypt(otInstance* instance, unsigned size) {
    uint8_t* text = source + size % 4;
    otCryptoKey key = {kKey, 16, 0};
    otCryptoAesCcm(&key, 8, kNonce, 13, kHeader, size / 3, text, target, size, true, target + size);
    Show("openthread", size, target, size + 8);
    otCryptoAesCcm(&key, 8, kNonce, 13, kHeader, size / 3, target, target, size, false, target + size);
    Show("opened", size, target, size + 8);

    // A message's buffers cut the blocks anywhere.
    otMessage* message = otIp6NewMessage(instance, nullptr);
    (void)otMessageAppend(message, source, size);
    (void)otMessageAppend(message, text, size);
    ot::Crypto::AesCcm pieces;
    pieces.SetKey(kKey, 16);
    pieces.Init(size / 3, size, 8, kNonce, 13);
    pieces.Header(kHeader, size / 7);
    pieces.Header(kHeader + size / 7, size / 3 - size / 7);
    pieces.Payload(ot::AsCoreType(message), size, size, ot::Crypto::AesCcm::kEncrypt);
    pieces.Finalize(target + size);
    otMessageRead(message, size, target, size);
    otMessageFree(message);
    Show("pieces", size, target, size + 8);

    mbedtls_ccm_context context;
    mbedtls_ccm_init(&context);
    mbedtls_ccm_setkey(&context, MBEDTLS_CIPHER_ID_AES, kKey, 128);
    mbedtls_ccm_encrypt_and_tag(&context, size, kNonce, 13, kHeader, size / 3, text, target, target + size,
                                8);
    mbedtls_ccm_free(&context);
    Show("mbedtls", size, target, size + 8);
}

// An ICMPv6 message of 4 + size bytes, which begins at `size % 4`.
void Sum(otInstance* instance, const char* name, const uint8_t* bytes, unsigned size) {
    otMessage* message = otIp6NewMessage(instance, nullptr);
    (void)otMessageAppend(message, "\0\0\0\0\0\0\0", size % 4 + 4);
    (void)otMessageAppend(message, bytes, size);
    otMessageSetOffset(message, size % 4);
    auto* addresses = reinterpret_cast<const ot::Ip6::Address*>(source);
    ot::Checksum::UpdateMessageChecksum(ot::AsCoreType(message), addresses[0], addresses[1], 58);
    uint8_t sum[2];
    otMessageRead(message, size % 4 + 2, sum, sizeof sum);
    otMessageFree(message);
    Show(name, size, sum, sizeof sum);
}

void MoveBytes(unsigned size) {
    memcpy(target, source, 100);
    memset(target + size % 4, 0x1A5, size / 2);
    memmove(target + size % 9, target + 4, size);
    memmove(target + 90, target + size / 2, size % 10);
    Show("moved", size, target, 100);
    memcpy(target, source, 100);
    target[size % 4 + size * 7 / 8] ^= 0x80;
    target[size % 4 + size * 7 / 8 + 1] ^= 0x80;
    int order = memcmp(target + size % 4, source + size % 4, size);
    uint8_t sign = order < 0 ? 0 : order == 0 ? 1 : 2;
    Show("compared", size, &sign, 1);
    uint64_t number;
    memcpy(&number, source + size, sizeof number);
    number = divide(number >> size % 64, size % 2 ? 1000 : 15625);
    Show("divided", size, reinterpret_cast<uint8_t*>(&number), sizeof number);
}

} // namespace

void application_start(otInstance* instance) {
    for (unsigned at = 0; at < sizeof source; at++) {
        source[at] = uint8_t(at * at * 7 + at * 13 + 5);
    }
    for (unsigned size = 0; size < 70; size++) {
        Encrypt(instance, size);
        MoveBytes(size);
    }
    for (unsigned size = 0; size < 300; size += 3) {
        Sum(instance, "sum", source, size);
        Sum(instance, "carries", static_cast<uint8_t*>(memset(target, 0xFF, size)), size);
    }
}
