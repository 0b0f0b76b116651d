/* The RF core. A sender's frame starts at FRAME_US, plus its delay. */
#include "bench.h"

#define RF(offset) WORD(0x40088000 + (offset))
#define FRMFILT0 RF(0x600)
#define FRMCTRL0 RF(0x624)
#define FSMSTAT1 RF(0x64C)
#define RXFIFOCNT RF(0x66C)
#define RFDATA RF(0x828)
#define RFERRF RF(0x82C)
#define RFIRQF1 RF(0x830)
#define RFIRQF0 RF(0x834)
#define RFST RF(0x838)

enum { ISRXON = 0xE3, ISTXON = 0xE9, ISTXONCCA = 0xEA, ISFLUSHRX = 0xED, ISRFOFF = 0xEF };
enum {
    SFD = 1 << 5,
    CCA = 1 << 4,
    TX_ACTIVE = 1 << 1,
    AUTOACK = 1 << 5,
    RXPKTDONE = 1 << 6,
    TXDONE = 1 << 1
};

#define FRAME_US 1000
#define DONE_US 9000
#define PAN 0xABCD
#define OWN_ADDRESS 0x0007
#define SENDER_ADDRESS 0x0001

static void store(uint32_t offset, uint32_t value, unsigned bytes) {
    for (unsigned index = 0; index < bytes; index++) {
        RF(offset + 4 * index) = value >> 8 * index & 0xFF;
    }
}

static void set_up(void) {
    RF(0x63C) = 11;   /* channel 11 */
    RF(0x640) = 0xB6; /* 0 dBm */
    store(0x5C8, PAN, 2);
    store(0x5D0, OWN_ADDRESS, 2);
}

/* A data frame with the sequence number 0x5A that asks for an ACK. */
static void load_frame(uint8_t length, uint8_t to) {
    const uint8_t header[] = {0x61, 0x88, 0x5A, PAN & 0xFF, PAN >> 8, to, 0, SENDER_ADDRESS, 0};
    RFDATA = length;
    for (unsigned index = 0; index + 2 < length; index++) {
        RFDATA = index < sizeof header ? header[index] : index;
    }
}

static void report_when(const char *name, volatile uint32_t *reg, uint32_t mask, uint32_t value) {
    while ((*reg & mask) != value && now_ticks() < 16 * DONE_US) {
    }
    report(name, (*reg & mask) == value ? now_ticks() : 0);
}

static void report_fifo(void) {
    wait_until_us(DONE_US);
    report("RFERRF", RFERRF), report("RXFIFOCNT", RXFIFOCNT);
    for (unsigned left = 24; left-- && RXFIFOCNT;) {
        report("fifo", RFDATA);
    }
}

/* The argument's bytes, from the lowest: length, destination, delay in tens of microseconds. */
PROGRAM(send) {
    set_up();
    load_frame((uint8_t)argument, (uint8_t)(argument >> 8));
    wait_until_us(FRAME_US - 192 + 10 * (argument >> 16));
    RFST = ISTXON;
    report_when("SFD", &FSMSTAT1, SFD, SFD);
    report_when("TXDONE", &RFIRQF1, TXDONE, TXDONE);
    report_when("ack", &RFIRQF0, RXPKTDONE, RXPKTDONE);
    report_fifo();
}

PROGRAM(send_too_few_bytes) {
    set_up();
    RFDATA = 20;
    RFST = ISTXON;
    report_fifo();
}

/* The argument's bytes, from the lowest: bits to set in FRMCTRL0, bits to clear in FRMFILT0, channels up. */
PROGRAM(receive) {
    set_up();
    FRMCTRL0 |= argument & 0xFF;
    FRMFILT0 &= ~(argument >> 8 & 0xFF);
    RF(0x63C) += 5 * (argument >> 16);
    RFST = ISRXON;
    report_when("SFD", &FSMSTAT1, SFD, SFD);
    report_when("RXPKTDONE", &RFIRQF0, RXPKTDONE, RXPKTDONE);
    report_fifo();
}

PROGRAM(acknowledge_with_pending) {
    store(0x400, SENDER_ADDRESS << 16 | PAN, 4);
    RF(0x60C) = RF(0x59C) = 1; /* the table's first short address is in use, and has data pending */
    RF(0x608) = 3;             /* for any frame, not only a data request */
    receive(AUTOACK);
}

PROGRAM(recover_from_overflow) {
    set_up();
    RFST = ISRXON;
    wait_until_us(DONE_US);
    report("FSMSTAT1", FSMSTAT1 & 0xC0), report("RFERRF", RFERRF), report("RXFIFOCNT", RXFIFOCNT);
    RFST = ISFLUSHRX;
    wait_until_us(DONE_US + 200);
    report("state", RF(0x648) & 0x3F);
}

/* The argument is when, in microseconds. The threshold is -81 dBm. */
PROGRAM(assess_and_send) {
    set_up();
    load_frame(20, 9);
    RF(0x658) = 0xF8;
    RF(0x65C) = 0x0A; /* by energy alone */
    RFST = ISRXON;
    report("RSSI", RF(0x660));
    wait_until_us(argument);
    report_when("RSSI_VALID", &RF(0x664), 1, 1);
    report("RSSI", RF(0x660));
    report("CCA", FSMSTAT1 & CCA);
    RFST = ISTXONCCA;
    report("TX_ACTIVE", FSMSTAT1 & TX_ACTIVE);
    wait_until_us(DONE_US);
}

static void on_frame(void) {
    report("interrupt", now_ticks());
    RFIRQF0 = 0;
}

PROGRAM(capture_sfd_and_interrupt) {
    set_up();
    on_exception = on_frame;
    RF(0x68C) = RXPKTDONE;
    ENABLE_INTERRUPT(141);
    RFST = ISRXON;
    wait_until_us(500);
    RF(0x804) = 1; /* the MAC timer runs, at once */
    __asm volatile("wfi");
    RF(0x810) = 1;
    uint32_t low = RF(0x814);
    report("captured", (RF(0x818) << 8 | low) / 2);
}

PROGRAM(draw_bits) {
    set_up();
    wait_until_us(100);
    RFST = ISRXON;
    wait_until_us(400);
    uint32_t bits = 0;
    for (unsigned count = 0; count < 32; count++) {
        bits = bits << 1 | (RF(0x69C) & 1);
    }
    report("bits", bits);
    wait_until_us(1400);
    RFST = ISRFOFF;
}

/* The two ends of a flow that a scenario counts from their logs. The argument is the node's short address. */

PROGRAM(count_out_loud) {
    set_up();
    report("booted", argument);
    for (uint32_t sequence = 0;; sequence++) {
        wait_until_us(10000 * sequence + 3000 * argument);
        uint32_t digits = sequence / 10 % 10 << 4 | sequence % 10; /* so that they print as decimal */
        report("sent", digits), report("end", 0);
        flush();
        RFST = 0xEE; /* ISFLUSHTX */
        RFDATA = 4, RFDATA = argument, RFDATA = digits;
        RFST = ISTXON;
    }
}

PROGRAM(repeat_what_is_heard) {
    set_up();
    report("booted", 0), report("end", 0);
    flush();
    FRMFILT0 = 0;
    RFST = ISRXON;
    for (;;) {
        while (RXFIFOCNT < 5) {
        }
        uint8_t bytes[5];
        for (unsigned index = 0; index < sizeof bytes; index++) {
            bytes[index] = (uint8_t)RFDATA;
        }
        if (bytes[4] & 0x80) {
            report("heard", bytes[1] << 16 | bytes[2]), report("pka", WORD(0x4400401C)), report("end", 0);
            flush();
        }
    }
}
