/* Pins and buses, with a button, an SHT4x and an MX25R6435F on them. */
#include <string.h>

#include "bench.h"

#define BUTTON 2 /* of P1 */
#define FLASH_SELECT 17
#define SENSOR 0x44
#define PULL_UP (GPIO_PIN_CNF_PULL_Pullup << GPIO_PIN_CNF_PULL_Pos)
#define SENSE_LOW (GPIO_PIN_CNF_SENSE_Low << GPIO_PIN_CNF_SENSE_Pos)

static uint8_t sent[12], received[12];

static void report_received(const char *name, unsigned first, unsigned end) {
    for (unsigned index = first; index < end; index++) {
        report(name, received[index]);
    }
}

static uint32_t button_event(uint32_t polarity) {
    return GPIOTE_CONFIG_MODE_Event | 1 << GPIOTE_CONFIG_PORT_Pos | BUTTON << GPIOTE_CONFIG_PSEL_Pos |
           polarity << GPIOTE_CONFIG_POLARITY_Pos;
}

PROGRAM(watch_button) {
    NRF_P1->PIN_CNF[BUTTON] = PULL_UP | SENSE_LOW;
    NRF_GPIOTE->CONFIG[0] = button_event(GPIOTE_CONFIG_POLARITY_HiToLo);
    NRF_GPIOTE->CONFIG[1] = button_event(GPIOTE_CONFIG_POLARITY_LoToHi);
    trace("fell", &NRF_GPIOTE->EVENTS_IN[0]);
    trace("rose", &NRF_GPIOTE->EVENTS_IN[1]);
    trace("port", &NRF_GPIOTE->EVENTS_PORT);
    for (unsigned time_us = 500; time_us < 3000; time_us += 1000) {
        wait_until_us(time_us);
        report("IN", NRF_P1->IN), report("LATCH", NRF_P1->LATCH);
    }
    NRF_P1->LATCH = 1 << BUTTON;
    report("LATCH", NRF_P1->LATCH);
}

static void note_press(void) {
    NRF_GPIOTE->EVENTS_PORT = 0;
    report("woke", now_ticks());
    flush();
}

PROGRAM(sleep_until_press) {
    on_exception = note_press;
    NRF_GPIOTE->INTENSET = GPIOTE_INTENSET_PORT_Msk;
    NVIC_EnableIRQ(GPIOTE_IRQn);
    NRF_P1->PIN_CNF[BUTTON] = PULL_UP | SENSE_LOW;
}

/* The argument is DETECTMODE. Two presses come, and nothing clears the latch. */
PROGRAM(detect_twice) {
    NRF_P1->DETECTMODE = argument;
    NRF_P1->PIN_CNF[BUTTON] = PULL_UP | SENSE_LOW;
    trace("port", &NRF_GPIOTE->EVENTS_PORT);
    wait_until_us(4000);
}

PROGRAM(drive_pins) {
    NRF_P0->PIN_CNF[0] = GPIO_PIN_CNF_DIR_Output;
    NRF_P0->PIN_CNF[1] = GPIO_PIN_CNF_DIR_Output | GPIO_PIN_CNF_INPUT_Msk; /* its input is disconnected */
    NRF_P0->PIN_CNF[2] = GPIO_PIN_CNF_DIR_Output | GPIO_PIN_CNF_DRIVE_S0D1 << GPIO_PIN_CNF_DRIVE_Pos;
    NRF_P0->PIN_CNF[3] = NRF_P0->PIN_CNF[2] | PULL_UP;
    NRF_P0->OUTSET = 0xF;
    report("IN", NRF_P0->IN);
    NRF_P0->OUTCLR = 0xF;
    report("IN", NRF_P0->IN);
}

/* Gives ERRORSRC. */
static uint32_t use_i2c(uint32_t address, uint8_t command, unsigned write_bytes, unsigned read_bytes) {
    NRF_TWIM_Type *twim = NRF_TWIM1;
    sent[0] = command;
    twim->FREQUENCY = TWIM_FREQUENCY_FREQUENCY_K250;
    twim->ADDRESS = address;
    twim->TXD.PTR = (uint32_t)sent, twim->TXD.MAXCNT = write_bytes;
    twim->RXD.PTR = (uint32_t)received, twim->RXD.MAXCNT = read_bytes;
    twim->SHORTS = read_bytes ? TWIM_SHORTS_LASTTX_STARTRX_Msk | TWIM_SHORTS_LASTRX_STOP_Msk
                              : TWIM_SHORTS_LASTTX_STOP_Msk;
    twim->ENABLE = TWIM_ENABLE_ENABLE_Enabled;
    *(write_bytes ? &twim->TASKS_STARTTX : &twim->TASKS_STARTRX) = 1;
    while (!twim->EVENTS_STOPPED) {
        if (twim->EVENTS_ERROR) {
            twim->EVENTS_ERROR = 0;
            twim->TASKS_STOP = 1;
        }
    }
    twim->EVENTS_STOPPED = 0;
    uint32_t errors = twim->ERRORSRC;
    twim->ERRORSRC = errors;
    return errors;
}

/* The argument is the command. It asks for the result until it gets it. */
PROGRAM(measure) {
    trace("began", &NRF_TWIM1->EVENTS_RXSTARTED);
    trace("ended", &NRF_TWIM1->EVENTS_STOPPED);
    wait_until_us(1000);
    use_i2c(SENSOR, (uint8_t)argument, 1, 0);
    report("asked", now_ticks());
    while (use_i2c(SENSOR, 0, 0, 6)) {
    }
    report_received("result", 0, NRF_TWIM1->RXD.AMOUNT);
}

PROGRAM(be_refused) {
    report("powering_up", use_i2c(SENSOR, 0xFD, 1, 0));
    wait_until_us(1000);
    report("nobody", use_i2c(SENSOR + 1, 0xFD, 1, 0));
    report("no_result", use_i2c(SENSOR, 0, 0, 6));
    report("repeated_start", use_i2c(SENSOR, 0xFD, 1, 6)), report("written", NRF_TWIM1->TXD.AMOUNT);
}

PROGRAM(suspend_i2c) {
    wait_until_us(1000);
    use_i2c(SENSOR, 0x94, 1, 0);
    wait_until_us(3000);
    trace("stopped", &NRF_TWIM1->EVENTS_STOPPED);
    NRF_TWIM1->SHORTS = TWIM_SHORTS_LASTTX_SUSPEND_Msk;
    NRF_TWIM1->TASKS_STARTTX = 1;
    await(&NRF_TWIM1->EVENTS_SUSPENDED);
    NRF_TWIM1->TASKS_STOP = 1;
    wait_until_us(4000);
    NRF_TWIM1->TASKS_RESUME = 1;
    NRF_TWIM1->TASKS_STOP = 1;
    wait_until_us(5000);
}

static void use_spi(const char *bytes, unsigned write_bytes, unsigned read_bytes) {
    memcpy(sent, bytes, write_bytes);
    NRF_SPIM2->TXD.PTR = (uint32_t)sent, NRF_SPIM2->TXD.MAXCNT = write_bytes;
    NRF_SPIM2->RXD.PTR = (uint32_t)received, NRF_SPIM2->RXD.MAXCNT = read_bytes;
    NRF_SPIM2->ENABLE = SPIM_ENABLE_ENABLE_Enabled;
    NRF_SPIM2->TASKS_START = 1;
    await(&NRF_SPIM2->EVENTS_END);
}

static void tell_flash(const char *bytes, unsigned write_bytes, unsigned read_bytes) {
    NRF_P0->OUTCLR = NRF_P0->DIRSET = 1 << FLASH_SELECT;
    use_spi(bytes, write_bytes, read_bytes);
    NRF_P0->OUTSET = 1 << FLASH_SELECT;
}

/* The argument is the highest byte of FREQUENCY. */
PROGRAM(identify_flash) {
    trace("began", &NRF_SPIM2->EVENTS_STARTED);
    trace("ended", &NRF_SPIM2->EVENTS_END);
    NRF_SPIM2->FREQUENCY = argument << 24;
    use_spi("\x9F", 1, 4);
    report_received("unselected", 1, 4);
    tell_flash("\x9F", 1, 4);
    report_received("id", 1, 4);
    NRF_SPIM2->CONFIG = SPIM_CONFIG_ORDER_LsbFirst;
    tell_flash("\xF9", 1, 4);
    report_received("reversed", 1, 4);
}

static void change_flash(const char *name, const char *bytes, unsigned count) {
    tell_flash("\x06", 1, 0);
    tell_flash(bytes, count, 0);
    uint32_t start = now_ticks();
    do {
        wait_until_us(now_ticks() / 16 + 100);
        tell_flash("\x05", 1, 2);
    } while (received[1] & 1);
    report(name, now_ticks() - start);
}

static void report_flash(const char *name) {
    tell_flash("\x03\x12\x34\xFE", 4, 7);
    report_received(name, 4, 7);
    tell_flash("\x03\x12\x34\x00", 4, 5);
    report_received(name, 4, 5);
}

/* The three bytes begin two before a page's end. A later boot finds them, and erases them. */
PROGRAM(write_flash) {
    NRF_SPIM2->FREQUENCY = SPIM_FREQUENCY_FREQUENCY_M8;
    tell_flash("\x03\x12\x34\xFE", 4, 5);
    if (received[4] != 0xFF) {
        change_flash("erase", "\x20\x12\x3F\xFF", 4);
        report_flash("erased");
        return;
    }
    tell_flash("\x02\x12\x34\xFE\x00", 5, 0);
    report_flash("locked");
    change_flash("program", "\x02\x12\x34\xFE\x11\x22\x33", 7);
    change_flash("again", "\x02\x12\x34\xFE\xF0", 5);
    report_flash("written");
}

PROGRAM(stop_spi) {
    trace("stopped", &NRF_SPIM2->EVENTS_STOPPED);
    NRF_SPIM2->TXD.PTR = (uint32_t)sent, NRF_SPIM2->TXD.MAXCNT = sizeof sent;
    NRF_SPIM2->ENABLE = SPIM_ENABLE_ENABLE_Enabled;
    wait_until_us(100);
    NRF_SPIM2->TASKS_START = 1;
    wait_until_us(180);
    NRF_SPIM2->TASKS_STOP = 1;
    wait_until_us(1000);
    report("sent", NRF_SPIM2->TXD.AMOUNT);
}

/* Each transfer starts the next, and its byte goes behind the last one. */
PROGRAM(fill_list) {
    NRF_SPIM0->RXD.PTR = (uint32_t)received, NRF_SPIM0->RXD.MAXCNT = 1;
    NRF_SPIM0->RXD.LIST = SPIM_RXD_LIST_LIST_ArrayList;
    NRF_SPIM0->SHORTS = SPIM_SHORTS_END_START_Msk;
    NRF_SPIM0->ENABLE = SPIM_ENABLE_ENABLE_Enabled;
    NRF_SPIM0->TASKS_START = 1;
    await(&NRF_SPIM0->EVENTS_END);
    await(&NRF_SPIM0->EVENTS_END);
    NRF_SPIM0->SHORTS = 0;
    await(&NRF_SPIM0->EVENTS_END);
    report_received("list", 0, 4);
}

PROGRAM(use_unmodelled_commands) {
    wait_until_us(1000);
    report("heater", use_i2c(SENSOR, 0x39, 1, 0));
    tell_flash("\xB0", 1, 0);
}
