#include "bench.h"

#define GPTIMER3(offset) WORD(0x40033000 + (offset))
#define IEEE_ADDRESS 0x00280028

#ifndef IMAGE_VALID
#define IMAGE_VALID 0
#endif

extern uint32_t bss_start[], bss_end[], stack_top[];

void (*volatile on_exception)(void);

uint32_t now_ticks(void) {
    return GPTIMER3(0x50) / 2;
}

void wait_until_us(uint32_t time_us) {
    while (now_ticks() < 16 * time_us) {
    }
}

void await_crystal(void) {
    while (SYS_CTRL(0x04) & 1 << 16) {
    }
}

void flush(void) {
    uint32_t size;
    for (const char *text = take_reports(&size); size--; text++) {
        while (UART0(0x18) & 1 << 5) {
        }
        UART0(0x00) = *text;
    }
    while (UART0(0x18) & 1 << 3) {
    }
}

void reset(void) {
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) {
        *word = 0;
    }
    SYS_CTRL(0x00) = 0x01020000; /* the crystal, undivided */
    await_crystal();
    UART0(0x24) = 2; /* 1 Mbaud */
    UART0(0x2C) = 0x70;
    UART0(0x30) = 0x301;
    GPTIMER3(0x04) = 0x12; /* periodic, upwards */
    GPTIMER3(0x0C) = 1;
    ((void (*)(uint32_t))WORD(IEEE_ADDRESS + 4))(WORD(IEEE_ADDRESS) & 0xFFFFFF);
    flush();
    for (;;) {
        __asm volatile("wfi");
    }
}

static void handle(void) {
    on_exception();
}

__attribute__((section(".vectors"), used)) static void (*const vectors[16 + 148])(void) = {
    (void (*)(void))stack_top, reset, [2 ... 163] = handle};

__attribute__((section(".cca"), used)) static const uint32_t cca[] = {~0u, IMAGE_VALID, (uint32_t)vectors};
