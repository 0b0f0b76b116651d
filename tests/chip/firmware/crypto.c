/* The ECB, the CCM, the address resolver and the CryptoCell, on bytes that the test can make too. */
#include <string.h>

#include "bench.h"

static uint8_t key[16] __attribute__((aligned(4))), text[160], out[164];

static void fill(uint8_t *bytes, uint32_t count, uint8_t first) {
    for (uint32_t index = 0; index < count; index++) {
        bytes[index] = first + 7 * index;
    }
}

static void report_bytes(const char *name, const volatile void *bytes, uint32_t count) {
    for (uint32_t start = 0; start < count; start += 4) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)bytes + start, 4);
        report(name, __REV(word));
    }
}

static void start_ecb(void) {
    fill(text, 32, 1);
    NRF_ECB->ECBDATAPTR = (uint32_t)text;
    __DMB();
    NRF_ECB->TASKS_STARTECB = 1;
}

PROGRAM(encrypt_block) {
    trace("end", &NRF_ECB->EVENTS_ENDECB);
    NRF_ECB->ECBDATAPTR = (uint32_t)text;
    fill(text, 32, 1);
    wait_until_us(100);
    NRF_ECB->TASKS_STARTECB = 1;
    report("early", WORD(text + 32));
    await(&NRF_ECB->EVENTS_ENDECB);
    report_bytes("block", text + 32, 16);
}

static void crypt(uint32_t mode, const uint8_t *from, uint8_t *to) {
    static uint8_t settings[33];
    fill(settings, sizeof settings, 1);
    NRF_CCM->ENABLE = CCM_ENABLE_ENABLE_Enabled;
    NRF_CCM->MODE = mode | CCM_MODE_LENGTH_Msk;
    NRF_CCM->CNFPTR = (uint32_t)settings;
    NRF_CCM->INPTR = (uint32_t)from, NRF_CCM->OUTPTR = (uint32_t)to;
    NRF_CCM->SHORTS = CCM_SHORTS_ENDKSGEN_CRYPT_Msk;
    __DMB();
    NRF_CCM->TASKS_KSGEN = 1;
    await(&NRF_CCM->EVENTS_ENDCRYPT);
    __DMB();
}

/* The argument is added to a byte of the cipher text. */
PROGRAM(seal_and_open) {
    fill(text, sizeof text, 0x1E);
    text[1] = 37;
    crypt(CCM_MODE_MODE_Encryption, text, out);
    report_bytes("sealed", out, 44);
    out[9] += argument;
    memset(text, 0, sizeof text);
    crypt(CCM_MODE_MODE_Decryption, out, text);
    report_bytes("opened", text, 40);
    report("authentic", NRF_CCM->MICSTATUS);
}

/* The argument is how many keys are tried. Bluetooth's sample key is the third. */
PROGRAM(resolve_address) {
    uint8_t keys[4][16] = {[2] = {0xEC, 0x02, 0x34, 0xA3, 0x57, 0xC8, 0xAD, 0x05, 0x34, 0x10, 0x10, 0xA6,
                                  0x0A, 0x39, 0x7D, 0x9B}};
    uint8_t packet[] = {0, 6, 0, 0xAA, 0xFB, 0x0D, 0x94, 0x81, 0x70};
    NRF_AAR->ENABLE = AAR_ENABLE_ENABLE_Enabled;
    NRF_AAR->NIRK = argument;
    NRF_AAR->IRKPTR = (uint32_t)keys, NRF_AAR->ADDRPTR = (uint32_t)packet;
    start_ecb();
    NRF_AAR->TASKS_START = 1;
    await(&NRF_AAR->EVENTS_END);
    report("resolved", NRF_AAR->EVENTS_RESOLVED), report("unresolved", NRF_AAR->EVENTS_NOTRESOLVED);
    report("key", NRF_AAR->STATUS);
    report("ecb", NRF_ECB->EVENTS_ERRORECB), report("ecb", NRF_ECB->EVENTS_ENDECB);
}

static void await_request(uint32_t bit) {
    while (!(NRF_CC_HOST_RGF->IRR & bit)) {
    }
    NRF_CC_HOST_RGF->ICR = bit;
    __DMB();
}

static void feed(uint32_t start, uint32_t count) {
    __DMB();
    NRF_CC_DOUT->DST_MEM_ADDR = (uint32_t)out + start, NRF_CC_DOUT->DST_MEM_SIZE = count;
    NRF_CC_DIN->SRC_MEM_ADDR = (uint32_t)text + start, NRF_CC_DIN->SRC_MEM_SIZE = count;
    await_request(CC_HOST_RGF_IRR_MEM_TO_DIN_INT_Msk);
}

/* The argument is AES_CONTROL, and above its low byte the number of bytes. They go in two pieces. */
PROGRAM(run_aes) {
    uint32_t count = argument >> 8, first = count > 16 ? 16 : 0;
    fill(key, sizeof key, 1), fill(text, sizeof text, 3);
    NRF_CRYPTOCELL->ENABLE = 1;
    NRF_CC_CTL->CRYPTO_CTL = CC_CTL_CRYPTO_CTL_MODE_AESActive;
    NRF_CC_AES->AES_CONTROL = argument & 0xFF;
    for (unsigned word = 0; word < 4; word++) {
        NRF_CC_AES->AES_KEY_0[word] = WORD(key + 4 * word);
        NRF_CC_AES->AES_CTR[word] = word < 2 ? 0 : 0xFFFFFFFF;
    }
    feed(0, first);
    NRF_CC_AES->AES_REMAINING_BYTES = count - first;
    if (count) {
        feed(first, count - first);
    } else {
        NRF_CC_AES->AES_CMAC_SIZE0_KICK = 1;
    }
    report_bytes("out", out, 48), report_bytes("chain", NRF_CC_AES->AES_IV_0, 16);
}

/* The argument is HASH_CONTROL, and above its low byte the number of bytes behind the first block. */
PROGRAM(run_hash) {
    static const uint32_t first_states[][8] = {
        {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0},
        {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19}};
    fill(text, sizeof text, 3);
    NRF_CRYPTOCELL->ENABLE = 1;
    NRF_CC_CTL->CRYPTO_CTL = CC_CTL_CRYPTO_CTL_MODE_HashActive;
    NRF_CC_HASH->HASH_CONTROL = argument & 0xFF;
    for (unsigned word = 0; word < 8; word++) {
        NRF_CC_HASH->HASH_H[word] = first_states[(argument & 0xFF) - 1][word];
    }
    feed(0, 64);
    if (argument >> 8) {
        NRF_CC_HASH->HASH_PAD_AUTO = 1;
        feed(64, argument >> 8);
    } else {
        NRF_CC_HASH->HASH_PAD_FORCE = CC_HASH_HASH_PAD_FORCE_ENABLE_Msk;
    }
    for (unsigned word = 0; word < 8; word++) {
        report("digest", NRF_CC_HASH->HASH_H[word]);
    }
}

/* As Arm's driver starts the source: it writes the sample count until that reads back. */
PROGRAM(collect_noise) {
    NRF_CC_RNG->SAMPLE_CNT = 100;
    report("while_off", NRF_CC_RNG->SAMPLE_CNT);
    NRF_CRYPTOCELL->ENABLE = 1;
    NRF_CC_RNG->RNG_SW_RESET = 1;
    do {
        NRF_CC_RNG->RNG_CLK = 1;
        NRF_CC_RNG->SAMPLE_CNT = 100;
    } while (NRF_CC_RNG->SAMPLE_CNT != 100);
    NRF_CC_RNG->RNG_IMR = ~CC_RNG_RNG_IMR_EHR_VALID_MASK_Msk;
    NRF_CC_RNG->TRNG_DEBUG = CC_RNG_TRNG_DEBUG_VNC_BYPASS_Msk;
    wait_until_us(100);
    NRF_CC_RNG->NOISE_SOURCE = 1;
    for (unsigned round = 0; round < 2; round++) {
        await_request(CC_HOST_RGF_IRR_RNG_INT_Msk);
        report("time", now_ticks());
        for (unsigned word = 0; word < 6; word++) {
            report("noise", NRF_CC_RNG->EHR_DATA[word]);
        }
    }
}

PROGRAM(use_public_key_engine) {
    NRF_CRYPTOCELL->ENABLE = 1;
    NRF_CC_PKA->OPCODE = 0;
    report("went_on", 1);
}
