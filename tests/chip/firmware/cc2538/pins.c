/* The ports, the ADC, the serial buses and the second UART. A button is on PC3. */
#include "bench.h"

#define GPIO(port, offset) WORD(0x400D9000 + 0x1000 * (port) + (offset))
#define PAD_SIGNAL(port, pin) WORD(0x400D4000 + 4 * (8 * (port) + (pin)))
#define PAD(port, pin) WORD(0x400D4080 + 4 * (8 * (port) + (pin)))
#define ADC(offset) WORD(0x400D7000 + (offset))
#define SSI1(offset) WORD(0x40009000 + (offset))
#define I2C(offset) WORD(0x40020000 + (offset))
#define UART1(offset) WORD(0x4000D000 + (offset))
#define GPTIMER1(offset) WORD(0x40031000 + (offset))

enum { A, B, C, D };
enum { DATA = 0x3FC, DIR = 0x400, IS = 0x404, IBE = 0x408, IEV = 0x40C, IE = 0x410, MIS = 0x418, IC = 0x41C };
enum { AFSEL = 0x420, P_EDGE_CTRL = 0x704, PI_IEN = 0x710, IRQ_DETECT_ACK = 0x718 };
enum { ANALOGUE = 1, PULL_DOWN = 2, BUTTON = 1 << 3 };
enum { RUN = 1, START = 2, STOP = 4, ACK = 8 };

PROGRAM(pull_and_drive) {
    report("levels", GPIO(B, DATA));
    PAD(B, 0) = PULL_DOWN;
    PAD(B, 1) = ANALOGUE;
    GPIO(B, DIR) = 0xC0;
    GPIO(B, 0x80 << 2) = 0xFF;
    report("levels", GPIO(B, DATA));
}

static void on_pin(void) {
    report("interrupt", now_ticks());
    GPIO(C, IC) = GPIO(C, MIS);
    while (GPIO(C, MIS)) { /* a level cannot be cleared */
    }
    report("left", now_ticks());
}

/* The argument's bits, from the lowest: IS, IBE, IEV. */
PROGRAM(watch_button) {
    on_exception = on_pin;
    GPIO(C, IS) = argument & 1 ? BUTTON : 0;
    GPIO(C, IBE) = argument & 2 ? BUTTON : 0;
    GPIO(C, IEV) = argument & 4 ? BUTTON : 0;
    GPIO(C, IE) = BUTTON;
    ENABLE_INTERRUPT(2);
    wait_until_us(4000);
}

static void on_power_up(void) {
    report("cause", GPIO(C, IRQ_DETECT_ACK));
    GPIO(C, IRQ_DETECT_ACK) = BUTTON << 16;
    GPIO(C, IC) = BUTTON;
}

/* In PM2. The argument's bits, from the lowest: the power-up interrupt is on; the port may wake the chip. */
PROGRAM(sleep_until_press) {
    on_exception = on_power_up;
    GPIO(C, IE) = BUTTON;
    GPIO(C, P_EDGE_CTRL) = BUTTON << 16;
    GPIO(C, PI_IEN) = argument & 1 ? BUTTON << 16 : 0;
    SYS_CTRL(0x94) = argument & 2 ? 1 << C : 0;
    ENABLE_INTERRUPT(2);
    SYS_CTRL(0x58) = 2;
    SCR = 1 << 2;
    __asm volatile("wfi");
    SCR = 0;
    report("tick", WORD(0x400D5040));
    await_crystal();
}

/* The argument is ADCCON3. */
PROGRAM(convert) {
    PAD(A, 2) = ANALOGUE;
    wait_until_us(1000);
    ADC(0x08) = argument;
    while (!(ADC(0x00) & 0x80)) {
    }
    report("done", now_ticks());
    uint32_t low = ADC(0x0C);
    report("result", ADC(0x10) << 8 | low);
    report("EOC", ADC(0x00) & 0x80);
}

/* At 1 MHz. The select line is PD1: the port's, or with an argument the SSI's own. */
PROGRAM(identify_flash) {
    GPIO(D, DATA) = GPIO(D, DIR) = 2;
    PAD_SIGNAL(D, 1) = 0x09;
    GPIO(D, AFSEL) = argument ? 2 : 0;
    SSI1(0x00) = 3 << 8 | 0xC7;
    SSI1(0x10) = 8;
    SSI1(0x04) = 2;
    for (unsigned left = 2; left--;) {
        GPIO(D, DATA) = 0;
        uint32_t began = now_ticks();
        SSI1(0x08) = 0x9F, SSI1(0x08) = 0, SSI1(0x08) = 0, SSI1(0x08) = 0;
        while (SSI1(0x0C) & 0x10) {
        }
        report("took", now_ticks() - began);
        GPIO(D, DATA) = 2;
        while (SSI1(0x0C) & 4) {
            report("id", SSI1(0x08));
        }
    }
}

static void on_overrun(void) {
    report("MIS", SSI1(0x1C));
    SSI1(0x20) = 1;
}

PROGRAM(loop_back_too_much) {
    on_exception = on_overrun;
    SSI1(0x00) = 11; /* 12 bits */
    SSI1(0x10) = 2;
    SSI1(0x04) = 3;
    SSI1(0x14) = 1;
    ENABLE_INTERRUPT(34);
    for (unsigned frame = 0; frame < 9; frame++) {
        SSI1(0x08) = 0xFF00 + frame;
    }
    wait_until_us(200);
    while (SSI1(0x0C) & 4) {
        report("frame", SSI1(0x08));
    }
}

static uint32_t command_i2c(uint32_t command) {
    I2C(0x04) = command;
    while (I2C(0x04) & 1) {
    }
    return I2C(0x04);
}

/* At 100 kHz. */
PROGRAM(measure) {
    I2C(0x20) = 0x10;
    I2C(0x0C) = 15;
    wait_until_us(1500);
    I2C(0x00) = 0x44 << 1;
    I2C(0x08) = 0xE0;
    report("status", command_i2c(START | RUN | STOP));
    report("written", now_ticks()), report("RIS", I2C(0x14));
    I2C(0x00) = 0x44 << 1 | 1;
    report("status", command_i2c(START | RUN | ACK)); /* too early */
    report("status", command_i2c(STOP));
    wait_until_us(4000);
    report("status", command_i2c(START | RUN | ACK));
    report("byte", I2C(0x08));
    command_i2c(RUN | ACK);
    report("byte", I2C(0x08));
    command_i2c(RUN | STOP);
    report("byte", I2C(0x08));
    SYS_CTRL(0x44) = 1, SYS_CTRL(0x44) = 0;
    report("CR", I2C(0x20));
}

/* On PB4, from timer 1B. The argument is the match, of a period of 1000 cycles. */
PROGRAM(dim) {
    PAD_SIGNAL(B, 4) = 0x10;
    GPIO(B, AFSEL) = 1 << 4;
    GPTIMER1(0x00) = 4;
    GPTIMER1(0x08) = 0x0A;
    GPTIMER1(0x2C) = 999;
    GPTIMER1(0x34) = argument;
    GPTIMER1(0x0C) = 1 << 8;
    report("level", GPIO(B, DATA) >> 4 & 1);
}

PROGRAM(print_on_uart1) {
    UART1(0x24) = 2;
    UART1(0x2C) = 0x70;
    UART1(0x30) = 0x301;
    for (const char *text = "port=00000001\n"; *text; text++) {
        UART1(0x00) = *text;
    }
}

PROGRAM(use_what_is_not_modelled) {
    SSI1(0x04) = 6;   /* a slave */
    SSI1(0x24) = 1;   /* DMA */
    I2C(0x20) = 0x20; /* a slave */
    ADC(0x00) = 0x73; /* a sequence */
    UART1(0x30) = 0x381;
    SYS_CTRL(0x28) = 3; /* a clock gate */
}
