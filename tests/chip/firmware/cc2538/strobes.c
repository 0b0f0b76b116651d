/* The strobe processor, and the receiver's signals that it waits for. A period of the MAC timer is 320 us. */
#include "bench.h"

#define RF(offset) WORD(0x40088000 + (offset))
#define FRMCTRL0 RF(0x624)
#define FSMSTAT0 RF(0x648)
#define RSSI RF(0x660)
#define RSSISTAT RF(0x664)
#define CSPPROG(index) RF(0x700 + 4 * (index))
#define CSPCTRL RF(0x780)
#define CSPSTAT RF(0x784)
#define CSPX RF(0x788)
#define CSPY RF(0x78C)
#define CSPZ RF(0x790)
#define CSPT RF(0x794)
#define RFDATA RF(0x828)
#define RFIRQF1 RF(0x830)
#define RFST RF(0x838)

#define SKIP(count, condition) ((count) << 4 | (condition))
#define WHILE(condition) SKIP(0, condition)
#define WAIT(overflows) (0x80 | (overflows))
#define RPT(condition) (0xA0 | (condition))
#define INCMAXY(most) (0xC8 | (most))
#define LOAD(...)                                                                                            \
    for (unsigned at = 0; at < sizeof (uint8_t[]){__VA_ARGS__}; at++) {                                      \
        RFST = (uint8_t[]){__VA_ARGS__}[at];                                                                 \
    }

enum { CCA, SFD, CPU_CONTROL, X_ZERO = 4, Y_ZERO, Z_ZERO, RSSI_VALID, NOT };
enum { WEVENT1 = 0xB8, WEVENT2, INT, LABEL, WAITX, RANDXY, SETCMP1 };
enum { INCX = 0xC0, INCY, INCZ, DECX, DECY, DECZ, SSTOP = 0xD2, SRXON, STXON = 0xD9 };
enum { ISSTART = 0xE1, ISSTOP, ISRXON, ISTXON = 0xE9, ISFLUSHRX = 0xED, ISCLEAR = 0xFF };
enum { TXDONE = 1 << 1, MANUAL = 1 << 3, STOPPED = 1 << 4, WAITED = 1 << 5 };
enum { PERIOD = 2, COMPARE1, COMPARE2 };

#define START_US 1000

static void set_timer(uint32_t which, uint32_t us) {
    RF(0x810) = which;
    RF(0x814) = 32 * us & 0xFF;
    RF(0x818) = 32 * us >> 8;
}

/* The MAC timer starts at START_US, and the program with it. */
static void start(void) {
    set_timer(PERIOD, 320);
    wait_until_us(START_US);
    RF(0x804) = 1;
    RFST = ISSTART;
}

static void report_flag(const char *name, uint32_t flag) {
    while (!(RFIRQF1 & flag)) {
    }
    report(name, now_ticks());
    RFIRQF1 = ~flag;
}

static void report_counters(void) {
    report("X", CSPX), report("Y", CSPY), report("Z", CSPZ);
}

static void load_frame(uint8_t length) {
    RF(0x640) = 0xB6; /* 0 dBm */
    RFDATA = length;
    for (unsigned index = 0; index + 2 < length; index++) {
        RFDATA = index;
    }
}

PROGRAM(count) {
    CSPZ = 5;
    LOAD(DECX, LABEL, INCX, INCX, INCMAXY(3), DECZ, RPT(NOT | Z_ZERO), SKIP(1, Z_ZERO), DECY, SKIP(1, Y_ZERO),
         INCY, INCZ);
    start();
    report_flag("stopped", STOPPED);
    report_counters();
    report("stored", CSPPROG(1));
    RFST = ISCLEAR;
    report("stored", CSPPROG(1));
}

PROGRAM(wait_for_overflows) {
    CSPX = 3;
    LOAD(WAIT(2), WAITX, WAIT(0), SSTOP);
    start();
    report_flag("waited", WAITED);
    wait_until_us(START_US + 700);
    report("CSPSTAT", CSPSTAT), report("RFST", RFST);
    report_flag("waited", WAITED);
    report_flag("waited", STOPPED);
    report("CSPSTAT", CSPSTAT);
}

PROGRAM(wait_for_events) {
    RF(0x800) = 2 << 4 | 1; /* the second compare, and the first */
    set_timer(COMPARE1, 50);
    set_timer(COMPARE2, 200);
    LOAD(WEVENT1, INT, WEVENT2, INT, SETCMP1, WEVENT1, INT);
    start();
    for (unsigned left = 3; left--;) {
        report_flag("event", MANUAL);
    }
}

PROGRAM(time_out) {
    CSPT = 4;
    LOAD(LABEL, RPT(X_ZERO));
    start();
    report_flag("stopped", STOPPED);
}

static void on_stop(void) {
    report("interrupt", now_ticks());
    RFIRQF1 = 0;
}

PROGRAM(wait_for_the_core) {
    on_exception = on_stop;
    RF(0x690) = STOPPED;
    ENABLE_INTERRUPT(141);
    LOAD(WHILE(NOT | CPU_CONTROL), SSTOP);
    start();
    wait_until_us(START_US + 500);
    CSPCTRL = 1;
    wait_until_us(START_US + 600);
}

PROGRAM(draw_backoffs) {
    CSPY = 3;
    LOAD(RANDXY, SSTOP);
    for (unsigned left = 64; left--;) {
        RFIRQF1 = 0;
        RFST = ISSTART;
        while (!(RFIRQF1 & STOPPED)) {
        }
        CSPZ |= 1 << CSPX;
    }
    report("seen", CSPZ);
}

static void sleep_until_stopped(void) {
    on_exception = on_stop;
    RF(0x690) = STOPPED;
    ENABLE_INTERRUPT(141);
    RF(0x658) = 0xF8; /* -81 dBm */
    start();
    __asm volatile("wfi");
    report_counters();
}

/* A CCA at each overflow, as many as the argument says. The frame ends the program. */
PROGRAM(send_when_clear) {
    load_frame(10);
    CSPZ = argument;
    LOAD(SRXON, WHILE(NOT | RSSI_VALID), LABEL, WAIT(1), SKIP(3, CCA), DECZ, RPT(NOT | Z_ZERO), SSTOP, STXON,
         WHILE(SFD), WHILE(NOT | SFD), WHILE(SFD), SSTOP);
    sleep_until_stopped();
}

PROGRAM(wait_until_clear) {
    LOAD(SRXON, WHILE(NOT | RSSI_VALID), WHILE(NOT | CCA), SSTOP);
    sleep_until_stopped();
}

/* A frame of 100 bytes, from as many microseconds as the argument says. */
PROGRAM(occupy) {
    load_frame(100);
    wait_until_us(argument - 192);
    RFST = ISTXON;
    report_flag("sent", TXDONE);
}

PROGRAM(scan_for_energy) {
    FRMCTRL0 |= 1 << 4 | 3 << 2;
    RFST = ISRXON;
    wait_until_us(6000);
    report("RSSI", RSSI);
    FRMCTRL0 &= ~(1 << 4);
    report("RSSI", RSSI);
}

PROGRAM(poll_status) {
    FRMCTRL0 |= 3 << 2;
    RF(0x658) = 0xF8;
    RFST = ISRXON;
    for (uint32_t clear = 1 << 4, left = 3; left--; clear ^= 1 << 4) {
        while ((RF(0x64C) & 1 << 4) != clear) {
        }
        report("CCA", now_ticks());
    }
}

/* Reads no frame, and then wants a CCA. */
PROGRAM(assess_after_overflow) {
    RF(0x600) = 0; /* no filter */
    RFST = ISRXON;
    wait_until_us(4500);
    report("valid", RSSISTAT);
    wait_until_us(10000);
    report("valid", RSSISTAT), report("state", FSMSTAT0 & 0x3F), report("RX_ACTIVE", RF(0x64C) & 1);
    wait_until_us(11000);
    RFST = ISFLUSHRX;
    while (!RSSISTAT) {
    }
    report("valid again", now_ticks());
}
