/* Talks to devices that a scenario describes, as a driver for a real part would. */
#include <string.h>

#include "bench.h"

#define SELECT 17
#define INTERRUPT 5
#define LED 13

static uint8_t sent[8], received[8];

static void report_received(const char *name, unsigned first, unsigned end) {
    for (unsigned index = first; index < end; index++) {
        report(name, received[index]);
    }
}

static void use_i2c(const char *name, uint32_t address, const char *bytes, unsigned writes, unsigned reads) {
    NRF_TWIM_Type *twim = NRF_TWIM0;
    memcpy(sent, bytes, writes);
    twim->ADDRESS = address;
    twim->TXD.PTR = (uint32_t)sent, twim->TXD.MAXCNT = writes;
    twim->RXD.PTR = (uint32_t)received, twim->RXD.MAXCNT = reads;
    twim->SHORTS =
        reads ? TWIM_SHORTS_LASTTX_STARTRX_Msk | TWIM_SHORTS_LASTRX_STOP_Msk : TWIM_SHORTS_LASTTX_STOP_Msk;
    twim->ENABLE = TWIM_ENABLE_ENABLE_Enabled;
    *(writes ? &twim->TASKS_STARTTX : &twim->TASKS_STARTRX) = 1;
    await(&twim->EVENTS_STOPPED);
    report_received(name, 0, reads);
}

static void use_spi(const char *name, const char *bytes, unsigned writes, unsigned reads) {
    memcpy(sent, bytes, writes);
    NRF_P0->OUTCLR = NRF_P0->DIRSET = 1 << SELECT;
    NRF_SPIM2->TXD.PTR = (uint32_t)sent, NRF_SPIM2->TXD.MAXCNT = writes;
    NRF_SPIM2->RXD.PTR = (uint32_t)received, NRF_SPIM2->RXD.MAXCNT = writes + reads;
    NRF_SPIM2->ENABLE = SPIM_ENABLE_ENABLE_Enabled;
    NRF_SPIM2->TASKS_START = 1;
    await(&NRF_SPIM2->EVENTS_END);
    NRF_P0->OUTSET = 1 << SELECT;
    report_received(name, writes, writes + reads);
}

/* Registers of 16 bits with one address each, and a pointer that stays. */
PROGRAM(use_thermometer) {
    use_i2c("id", 0x48, "\x0F", 1, 2);
    use_i2c("", 0x48, "\x0F\x00\x00", 3, 0);
    use_i2c("id", 0x48, "", 0, 2);
    use_i2c("", 0x48, "\x01\x12\x36", 3, 0);
    use_i2c("config", 0x48, "\x01", 1, 4);
    NRF_P0->PIN_CNF[INTERRUPT] = 0;
    for (;;) {
        use_i2c("temperature", 0x48, "\x00", 1, 2);
        flush();
        while (NRF_P0->IN & 1 << INTERRUPT) {
        }
    }
}

/* Bytes with the low one first. Bit 7 of the address reads, and bit 6 moves on. */
PROGRAM(use_accelerometer) {
    use_spi("id", "\x8F", 1, 2);
    use_spi("axes", "\xE8", 1, 4);
    use_spi("high", "\xA9", 1, 1);
    use_spi("", "\x60\x57\x01", 3, 0);
    use_spi("control", "\xE0", 1, 2);
}

/* Addresses of 16 bits, in which the highest writes, and a dummy byte before what is read. */
PROGRAM(use_wide_addresses) {
    use_spi("", "\x81\x23\xAA\xBB\xCC", 5, 0);
    use_spi("value", "\x01\x23\x00", 3, 3);
    use_spi("unmapped", "\x00\x07\x00", 3, 1);
}

PROGRAM(use_sht4x) {
    wait_until_us(1000);
    use_i2c("", 0x45, "\x89", 1, 0);
    use_i2c("serial", 0x45, "", 0, 6);
    wait_until_us(1500000);
    use_i2c("", 0x45, "\xFD", 1, 0);
}

/* The LED is lit while the pin is high, from 3 ms after it went so. The argument has the pin, then its
 * PIN_CNF. */
PROGRAM(follow_pin) {
    NRF_P0->PIN_CNF[argument >> 8] = argument & 0xFF;
    NRF_P0->DIRSET = 1 << LED;
    for (uint32_t was_high = 0;; was_high = !was_high) {
        while ((NRF_P0->IN >> (argument >> 8) & 1) == was_high) {
        }
        wait_until_us(now_ticks() / 16 + 3000);
        NRF_P0->OUT = !was_high << LED;
    }
}
