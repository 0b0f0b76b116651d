/* The ROM, the sleep timer, power modes, the watchdog and the other parts beside the radio. */
#include "bench.h"

#define SLEEP_TIMER(byte) WORD(0x400D5040 + 4 * (byte))
#define ADC(offset) WORD(0x400D7000 + (offset))
#define DMA(offset) WORD(0x400FF000 + (offset))
#define AES(offset) WORD(0x4008B000 + (offset))
#define FCTL WORD(0x400D3008)
#define FADDR WORD(0x400D300C)
#define FWDATA WORD(0x400D3010)
#define FREE_FLASH 0x00270000
#define UNRETAINED WORD(0x20000000)

static volatile uint32_t interrupts;

static uint32_t call(unsigned number, uint32_t first, uint32_t second, uint32_t third) {
    uint32_t (*const *volatile table)(uint32_t, uint32_t, uint32_t) = (void *)0x48;
    return table[number](first, second, third);
}

static void count_interrupt(void) {
    interrupts++;
}

static uint32_t sleep_ticks(void) {
    uint32_t low = SLEEP_TIMER(0); /* latches the other bytes */
    return low | SLEEP_TIMER(1) << 8 | SLEEP_TIMER(2) << 16 | SLEEP_TIMER(3) << 24;
}

PROGRAM(call_rom) {
    static uint32_t words[2];
    report("crc", call(0, (uint32_t)"123456789", 9, 0));
    report("flash_bytes", call(1, 0, 0, 0));
    call(6, (uint32_t)words, 0x5A, 8);
    call(7, (uint32_t)words, (uint32_t)"ab", 2);
    report("word", words[0]);
    call(4, (uint32_t)words, FREE_FLASH, 8);
    report("word", WORD(FREE_FLASH + 4));
    call(3, FREE_FLASH, 2048, 0);
    report("word", WORD(FREE_FLASH + 4));
}

static void replace_code(uint32_t code, bool by_rom) {
    if (by_rom) {
        call(3, FREE_FLASH, 2048, 0);
        call(4, (uint32_t)&code, FREE_FLASH, 4);
        return;
    }
    FADDR = FREE_FLASH;
    FCTL |= 3; /* erase, then write */
    FWDATA = code;
    while (FCTL & 0x80) {
    }
}

/* Writes a function that returns 1 and then one that returns 2, and resets. The argument: through the ROM. */
PROGRAM(update_code) {
    uint32_t (*const version)(void) = (void *)(FREE_FLASH | 1);
    if (WORD(FREE_FLASH) == ~0u) {
        for (uint32_t number = 1; number <= 2; number++) {
            replace_code(0x47702000 | number, argument); /* movs r0, #number; bx lr */
            report("version", version());
        }
        report("end", 0);
        flush();
        call(5, 0, 0, 0);
    }
    report("version", version());
}

PROGRAM(store_to_flash) {
    WORD(FREE_FLASH) = 0;
    report("word", WORD(FREE_FLASH));
}

PROGRAM(change_locked_page) {
    uint32_t bits = ~1u; /* of the pages from 224 on */
    call(4, (uint32_t)&bits, 0x0027FFFC, 4);
    report("by ROM", call(4, (uint32_t)&bits, FREE_FLASH, 4));
    replace_code(0, false);
    report("ABORT", FCTL >> 5 & 1), report("word", WORD(FREE_FLASH));
}

/* The argument is the power mode. */
PROGRAM(sleep_until_tick_100) {
    on_exception = count_interrupt;
    ENABLE_INTERRUPT(145);
    UNRETAINED = 0x12345678;
    SLEEP_TIMER(3) = SLEEP_TIMER(2) = SLEEP_TIMER(1) = 0;
    SLEEP_TIMER(0) = 100;
    SYS_CTRL(0x58) = argument;
    SCR = 1 << 2;
    __asm volatile("wfi");
    SCR = 0;
    report("tick", sleep_ticks()), report("counted", now_ticks());
    report("kept", UNRETAINED == 0x12345678), report("on_rc", SYS_CTRL(0x04) >> 16 & 1);
    await_crystal();
}

PROGRAM(tick) {
    on_exception = count_interrupt;
    WORD(0xE000E014) = 3200 - 1;
    WORD(0xE000E010) = 7;
    wait_until_us(1050);
    WORD(0xE000E010) = 0;
    report("ticks", interrupts);
}

PROGRAM(starve_watchdog) {
    uint32_t source = SYS_CTRL(0x04) >> 22 & 3;
    report("reset_source", source);
    flush();
    if (source == 0) {
        WORD(0x400D5000) = 0xB; /* 64 ticks */
    }
}

PROGRAM(use_random_generator_for_crc) {
    ADC(0x14) = 0;
    ADC(0x14) = 0;
    for (const char *next = "123456789"; *next; next++) {
        ADC(0x18) = *next;
    }
    report("crc", ADC(0x18) << 8 | ADC(0x14));
}

PROGRAM(copy_by_dma) {
    static __attribute__((aligned(1024))) volatile uint32_t entry[4];
    static volatile uint32_t target;
    entry[0] = (uint32_t)"mesh" + 3;
    entry[1] = (uint32_t)&target + 3;
    entry[2] = 3 << 4 | 2; /* four bytes, automatically */
    DMA(0x04) = 1;
    DMA(0x08) = (uint32_t)entry;
    DMA(0x28) = 1;
    DMA(0x14) = 1;
    report("copied", target);
}

/* FIPS 197, appendix C.1 */
PROGRAM(encrypt) {
    static volatile uint8_t key[16], block[16];
    for (uint8_t index = 0; index < 16; index++) {
        key[index] = index, block[index] = 0x11 * index;
    }
    AES(0x700) = 1, AES(0x408) = 1, AES(0x400) = 1;
    AES(0x00) = 1, AES(0x04) = (uint32_t)key, AES(0x0C) = 16;
    AES(0x788) = 3;
    AES(0x700) = 2, AES(0x40C) = 0, AES(0x550) = 1 << 2, AES(0x554) = 16, AES(0x558) = 0;
    AES(0x00) = 1, AES(0x04) = (uint32_t)block, AES(0x0C) = 16;
    AES(0x20) = 1, AES(0x24) = (uint32_t)block, AES(0x2C) = 16;
    while (!(AES(0x790) & 1)) {
    }
    for (unsigned index = 0; index < 16; index++) {
        report("cipher", block[index]);
    }
}

/* 124 bytes, whose padding needs a further block. It is resumed after the first, from the saved digest. */
PROGRAM(hash) {
    static volatile uint8_t message[124];
    static volatile uint32_t digest[8];
    for (uint8_t index = 0; index < sizeof message; index++) {
        message[index] = index;
    }
    for (unsigned part = 0; part < 2; part++) {
        AES(0x700) = 0x80000004, AES(0x644) = part ? 8 : 9;
        for (unsigned word = 0; word < 8; word++) {
            AES(0x650 + 4 * word) = digest[word];
        }
        AES(0x648) = 8 * sizeof message, AES(0x640) = part ? 0x80 : 0;
        AES(0x00) = 1, AES(0x04) = (uint32_t)&message[64 * part], AES(0x0C) = part ? 60 : 64;
        AES(0x20) = 1, AES(0x24) = (uint32_t)digest, AES(0x2C) = sizeof digest;
        while (!(AES(0x790) & 1)) {
        }
        AES(0x788) = 1;
    }
    for (unsigned word = 0; word < 8; word++) {
        report("digest", digest[word]);
    }
}

PROGRAM(read_console) {
    wait_until_us(2000);
    for (unsigned count = 0; count < 20; count++) {
        while (UART0(0x18) & 1 << 4) {
        }
        report("typed", UART0(0x00));
    }
}

#define GPTIMER0(offset) WORD(0x40030000 + (offset))

/* Both halves count down from 0xFFFF, and match after 100 and 200 us. With an argument they run in sleep. */
PROGRAM(match_in_both_halves) {
    SYS_CTRL(0x08) = 1, SYS_CTRL(0x0C) = argument;
    GPTIMER0(0x00) = 4;
    GPTIMER0(0x04) = GPTIMER0(0x08) = 0x22;
    GPTIMER0(0x30) = 0xFFFF - 3200, GPTIMER0(0x34) = 0xFFFF - 6400;
    GPTIMER0(0x18) = 1 << 11;
    __asm volatile("cpsid i");
    ENABLE_INTERRUPT(20);
    uint32_t start = now_ticks();
    GPTIMER0(0x0C) = 0x101;
    __asm volatile("wfi");
    report("woke", now_ticks() - start);
    report("flags", GPTIMER0(0x1C));
    GPTIMER0(0x0C) = 0;
}

/* The gate is shut from 200 to 700 us. */
PROGRAM(gate_a_timer) {
    GPTIMER0(0x04) = 0x12;
    wait_until_us(100), GPTIMER0(0x0C) = 1, SYS_CTRL(0x08) = 1;
    wait_until_us(200), SYS_CTRL(0x08) = 0;
    wait_until_us(700), SYS_CTRL(0x08) = 1;
    wait_until_us(800), report("counted", GPTIMER0(0x50) / 2);
}
