/* Consoles on either UART and on RTT, whose control block is set up when it is first needed. */
#include <string.h>

#include "bench.h"

typedef struct {
    const char *name;
    char *bytes;
    uint32_t size;
    volatile uint32_t written, read;
    uint32_t flags;
} ring_t;

typedef struct {
    volatile char id[16];
    uint32_t ups, downs;
    ring_t up[2], down[2];
} block_t;

static block_t blocks[2], *rtt;
static char up_bytes[2][32], down_bytes[2][8];

static void open_rtt(block_t *block) {
    rtt = block;
    rtt->ups = rtt->downs = 2;
    for (unsigned channel = 0; channel < 2; channel++) {
        const char *name = channel ? "Trace" : "Terminal";
        rtt->up[channel] = (ring_t){name, up_bytes[channel], sizeof *up_bytes, 0, 0, 0};
        rtt->down[channel] = (ring_t){name, down_bytes[channel], sizeof *down_bytes, 0, 0, 0};
    }
    for (unsigned index = 0; index < 10; index++) {
        rtt->id[9 - index] = "TTR REGGES"[index];
    }
}

/* It blocks while the buffer is full. */
static void put_rtt(unsigned channel, char next) {
    ring_t *ring = &rtt->up[channel];
    uint32_t after = (ring->written + 1) % ring->size;
    while (after == ring->read) {
    }
    ring->bytes[ring->written] = next;
    __DMB();
    ring->written = after;
}

static void open_uart(NRF_UARTE_Type *uart) {
    uart->BAUDRATE = UARTE_BAUDRATE_BAUDRATE_Baud1M;
    uart->ENABLE = UARTE_ENABLE_ENABLE_Enabled;
}

static void put_uart(NRF_UARTE_Type *uart, char next) {
    static volatile char sent;
    sent = next;
    uart->TXD.PTR = (uint32_t)&sent;
    uart->TXD.MAXCNT = 1;
    uart->TASKS_STARTTX = 1;
    await(&uart->EVENTS_ENDTX);
}

/* A null `uart` is RTT's channel 0. */
static void say(NRF_UARTE_Type *uart, const char *text) {
    for (; *text; text++) {
        uart ? put_uart(uart, *text) : put_rtt(0, *text);
    }
}

static void listen(NRF_UARTE_Type *uart, char *line, uint32_t count) {
    open_uart(uart);
    uart->RXD.PTR = (uint32_t)line;
    uart->RXD.MAXCNT = count;
    uart->TASKS_STARTRX = 1;
}

static void sleep_for_ms(uint32_t duration_ms) {
    NRF_TIMER0->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_TIMER0->CC[0] = 1000 * duration_ms;
    NRF_TIMER0->INTENSET = TIMER_INTENSET_COMPARE0_Msk;
    NRF_TIMER0->TASKS_START = 1;
    __disable_irq();
    NVIC_EnableIRQ(TIMER0_IRQn);
    __WFI();
    NVIC_DisableIRQ(TIMER0_IRQn);
}

/* With an argument it shows a prompt. UART0 listens either way. */
PROGRAM(echo_rtt) {
    static char line[sizeof "a line of some length\n"];
    listen(NRF_UARTE0, line, sizeof line - 1);
    open_rtt(&blocks[0]);
    say(NULL, argument ? "\x1b[1mrtt:~$ \x1b[m" : "");
    for (ring_t *ring = &rtt->down[0]; !NRF_UARTE0->EVENTS_ENDRX;) {
        if (ring->read != ring->written) {
            put_rtt(0, ring->bytes[ring->read]);
            ring->read = (ring->read + 1) % ring->size;
        }
    }
    say(NRF_UARTE0, "by wire: "), say(NRF_UARTE0, line);
}

PROGRAM(echo_uart1) {
    static char line[sizeof "a line of some length\n"];
    listen(NRF_UARTE1, line, sizeof line - 1);
    await(&NRF_UARTE1->EVENTS_ENDRX);
    say(NRF_UARTE1, line);
}

PROGRAM(log_late) {
    sleep_for_ms(50);
    open_rtt(&blocks[0]);
    say(NULL, "late\n");
}

PROGRAM(hand_over) {
    open_rtt(&blocks[0]);
    say(NULL, "boot loader\n");
    sleep_for_ms(20);
    open_rtt(&blocks[1]);
    say(NULL, "application\n");
}

PROGRAM(speak_everywhere) {
    open_rtt(&blocks[0]), open_uart(NRF_UARTE0), open_uart(NRF_UARTE1);
    say(NRF_UARTE0, "half of "), say(NULL, "part of "), say(NRF_UARTE1, "second UART\r\n");
    say(NRF_UARTE0, "a line\r\n"), say(NULL, "another\n");
    for (unsigned round = 0; round < 2; round++) {
        say(NULL, "on both\n"), say(NRF_UARTE0, "on both\r\n");
    }
    say(NULL, "no end");
}

PROGRAM(log_in_binary) {
    open_rtt(&blocks[0]), open_uart(NRF_UARTE0);
    say(NRF_UARTE0, "booting now\r\n");
    for (unsigned value = 0; value < 256; value++) {
        put_uart(NRF_UARTE0, value), put_rtt(1, 255 - value);
    }
    say(NRF_UARTE0, "text once more\r\n");
}

/* With an argument, it has its console on a UART. */
PROGRAM(await_usb) {
    if (argument) {
        open_uart(NRF_UARTE0);
        say(NRF_UARTE0, "on battery\n");
    }
    (void)NRF_POWER->USBREGSTATUS;
}

/* It takes as many instructions whether or not the ID is there. */
PROGRAM(time_a_log) {
    open_rtt(&blocks[0]);
    rtt->id[0] = argument;
    for (unsigned count = 0; count < 10; count++) {
        say(NULL, "x\n");
        for (volatile unsigned round = 0; round < 3000; round++) {
        }
    }
    report("ticks", now_ticks());
}

/* It uses no peripheral. With an argument it hangs after the first line, on a word beside the input's. */
PROGRAM(idle_on_rtt) {
    open_rtt(&blocks[0]);
    for (ring_t *ring = &rtt->down[0];; ring->read = (ring->read + 1) % ring->size) {
        while (ring->read == ring->written) {
        }
        put_rtt(0, ring->bytes[ring->read]);
        while (argument && ring->bytes[ring->read] == '\n') {
            (void)ring->read;
        }
    }
}
