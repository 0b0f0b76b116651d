/* Commissioning's EC-JPAKE, with the time that the chip would spend on it. The linker leads its calls here.
 */
#include "platforms/native/native.h"
#include "platforms/platform.h"

/* What the emulated nRF52840 takes to multiply a point of P-256, from the pauses between a handshake's
 * flights in its capture. */
#define MULTIPLICATION_NS 360000000ull

typedef int random_t(void *context, unsigned char *bytes, size_t count);
typedef int reader_t(void *state, const unsigned char *bytes, size_t size);
typedef int writer_t(void *state, unsigned char *bytes, size_t room, size_t *size, random_t *draw,
                     void *context);

reader_t __real_mbedtls_ecjpake_read_round_one, __real_mbedtls_ecjpake_read_round_two;
writer_t __real_mbedtls_ecjpake_write_round_one, __real_mbedtls_ecjpake_write_round_two,
    __real_mbedtls_ecjpake_derive_secret;
void __real_otPlatAlarmMilliStartAt(void *instance, uint32_t from_ms, uint32_t delay_ms);

static uint64_t done_ms;

static void multiply(unsigned points) {
    done_ms = host->calls->own_us(charge(points * MULTIPLICATION_NS)) / 1000;
}

int __wrap_mbedtls_ecjpake_read_round_one(void *state, const unsigned char *bytes, size_t size) {
    multiply(4);
    return __real_mbedtls_ecjpake_read_round_one(state, bytes, size);
}

int __wrap_mbedtls_ecjpake_read_round_two(void *state, const unsigned char *bytes, size_t size) {
    multiply(2);
    return __real_mbedtls_ecjpake_read_round_two(state, bytes, size);
}

int __wrap_mbedtls_ecjpake_write_round_one(void *state, unsigned char *bytes, size_t room, size_t *size,
                                           random_t *draw, void *context) {
    multiply(4);
    return __real_mbedtls_ecjpake_write_round_one(state, bytes, room, size, draw, context);
}

int __wrap_mbedtls_ecjpake_write_round_two(void *state, unsigned char *bytes, size_t room, size_t *size,
                                           random_t *draw, void *context) {
    multiply(2);
    return __real_mbedtls_ecjpake_write_round_two(state, bytes, room, size, draw, context);
}

int __wrap_mbedtls_ecjpake_derive_secret(void *state, unsigned char *bytes, size_t room, size_t *size,
                                         random_t *draw, void *context) {
    multiply(2);
    return __real_mbedtls_ecjpake_derive_secret(state, bytes, room, size, draw, context);
}

/* The node's clock stands still until its service returns. OpenThread's must not, or it would take the
 * handshake's answer for one that has waited in its queue for seconds, and drop it. */
uint32_t __wrap_otPlatAlarmMilliGetNow(void) {
    uint64_t now_ms = platform_now_us() / 1000;
    return (uint32_t)(done_ms > now_ms ? done_ms : now_ms);
}

void __wrap_otPlatAlarmMilliStartAt(void *instance, uint32_t from_ms, uint32_t delay_ms) {
    uint32_t lead_ms = __wrap_otPlatAlarmMilliGetNow() - (uint32_t)(platform_now_us() / 1000);
    __real_otPlatAlarmMilliStartAt(instance, from_ms - lead_ms, delay_ms + lead_ms);
}
