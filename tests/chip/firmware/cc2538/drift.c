/* Each prints a line when its timer has counted another period. */
#include "bench.h"

#define SLEEP_TIMER(byte) WORD(0x400D5040 + 4 * (byte))

static void tell(void) {
    report("fired", 1);
    flush();
}

static void await_ten_more_seconds(void) {
    static uint32_t compare;
    compare += 10 * 32768;
    for (int byte = 3; byte >= 0; byte--) {
        SLEEP_TIMER(byte) = compare >> 8 * byte & 0xFF;
    }
}

static void tell_and_go_on(void) {
    tell();
    await_ten_more_seconds();
}

PROGRAM(wait_on_sleep_timer) {
    on_exception = tell_and_go_on;
    ENABLE_INTERRUPT(145);
    await_ten_more_seconds();
}

PROGRAM(wait_on_systick) {
    on_exception = tell;
    WORD(0xE000E014) = 16000000 - 1;
    WORD(0xE000E010) = 7;
}

PROGRAM(wait_on_watchdog) {
    WORD(0x400D5000) = 8; /* 32,768 ticks */
}
