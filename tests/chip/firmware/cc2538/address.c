/* Prints the two words of the IEEE address. It needs no bench, which takes its program from that address. */
#include <stdint.h>

#define WORD(address) (*(volatile uint32_t *)(address))

extern uint32_t stack_top[];

static void put(char next) {
    while (WORD(0x4000C018) & 1 << 5) {
    }
    WORD(0x4000C000) = next;
}

void reset(void) {
    WORD(0x4000C024) = 1;
    WORD(0x4000C02C) = 0x70;
    WORD(0x4000C030) = 0x301;
    for (const char *text = GREETING; *text; text++) {
        put(*text);
    }
    for (unsigned digit = 0; digit < 16; digit++) {
        put("0123456789abcdef"[WORD(0x00280028 + digit / 8 * 4) >> (28 - digit % 8 * 4) & 15]);
    }
    put('\n');
    for (;;) {
        __asm volatile("wfi");
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {(void (*)(void))stack_top,
                                                                                   reset};
__attribute__((section(".cca"), used)) static const uint32_t cca[] = {~0u, 0, (uint32_t)vectors};
