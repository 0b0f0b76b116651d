/* The UARTE. Input is typed at 1000 us. */
#include "bench.h"

KEPT static uint8_t buffer[100];

static void start_sending(void) {
    for (unsigned index = 0; index < sizeof buffer; index++) {
        buffer[index] = 'a' + index % 26;
    }
    NRF_UARTE0->TXD.PTR = (uint32_t)buffer;
    NRF_UARTE0->TXD.MAXCNT = sizeof buffer;
    trace("ENDTX", &NRF_UARTE0->EVENTS_ENDTX);
    wait_until_us(1000);
    NRF_UARTE0->TASKS_STARTTX = 1;
}

/* The argument's bytes, from the lowest: the top byte of BAUDRATE, CONFIG. */
PROGRAM(send) {
    open_console();
    NRF_UARTE0->BAUDRATE = argument << 24;
    NRF_UARTE0->CONFIG = argument >> 8;
    start_sending();
    await(&NRF_UARTE0->EVENTS_ENDTX);
    report("AMOUNT", NRF_UARTE0->TXD.AMOUNT);
}

/* As ot-nrf528xx does when the ring of its command line wraps. */
PROGRAM(send_and_overwrite) {
    open_console();
    start_sending();
    for (unsigned index = 0; index < sizeof buffer; index++) {
        ((volatile uint8_t *)buffer)[index] = 0;
    }
    await(&NRF_UARTE0->EVENTS_ENDTX);
}

PROGRAM(send_and_stop) {
    open_console();
    start_sending();
    wait_until_us(1255);
    NRF_UARTE0->TASKS_STOPTX = 1;
    await(&NRF_UARTE0->EVENTS_TXSTOPPED);
    report("AMOUNT", NRF_UARTE0->TXD.AMOUNT);
}

PROGRAM(send_and_disable) {
    open_console();
    start_sending();
    wait_until_us(1255);
    NRF_UARTE0->ENABLE = UARTE_ENABLE_ENABLE_Disabled;
    wait_until_us(3000);
}

static void start_receiving(uint32_t size) {
    open_console();
    trace("RXDRDY", &NRF_UARTE0->EVENTS_RXDRDY);
    trace("ENDRX", &NRF_UARTE0->EVENTS_ENDRX);
    trace("RXTO", &NRF_UARTE0->EVENTS_RXTO);
    NRF_UARTE0->RXD.PTR = (uint32_t)buffer;
    NRF_UARTE0->RXD.MAXCNT = size;
    NRF_UARTE0->TASKS_STARTRX = 1;
}

static void report_input(const char *name) {
    for (unsigned index = 0; index < NRF_UARTE0->RXD.AMOUNT; index++) {
        report(name, buffer[index]);
    }
}

/* The argument's bytes, from the lowest: the buffer's size, SHORTS. */
PROGRAM(receive) {
    NRF_UARTE0->SHORTS = argument >> 8;
    start_receiving(argument & 0xFF);
    wait_until_us(2000);
    report_input("input");
    report("ERRORSRC", NRF_UARTE0->ERRORSRC);
}

PROGRAM(receive_from_us) {
    open_console();
    wait_until_us(argument);
    start_receiving(4);
    wait_until_us(2000);
    report_input("input");
}

PROGRAM(receive_until_us) {
    start_receiving(sizeof buffer);
    wait_until_us(argument);
    NRF_UARTE0->TASKS_STOPRX = 1;
    await(&NRF_UARTE0->EVENTS_RXTO);
    await(&NRF_UARTE0->EVENTS_ENDRX);
    report_input("input");
    NRF_UARTE0->TASKS_FLUSHRX = 1;
    await(&NRF_UARTE0->EVENTS_ENDRX);
    report_input("flushed");
}

#define RTS_PIN 5
#define CTS_PIN 7

static void count(volatile uint32_t *event) {
    NRF_TIMER1->MODE = TIMER_MODE_MODE_Counter;
    NRF_TIMER1->TASKS_START = 1;
    connect(FREE_PPI_CHANNEL, event, &NRF_TIMER1->TASKS_COUNT);
}

static void report_count(void) {
    NRF_TIMER1->TASKS_CAPTURE[0] = 1;
    report("count", NRF_TIMER1->CC[0]);
}

/* Counts from the time that the argument gives. */
PROGRAM(count_sent_bytes) {
    open_console();
    start_sending();
    wait_until_us(argument);
    count(&NRF_UARTE0->EVENTS_TXDRDY);
    await(&NRF_UARTE0->EVENTS_ENDTX);
    report_count();
}

PROGRAM(poll_sent_bytes) {
    open_console();
    start_sending();
    for (unsigned index = 0; index < 3; index++) {
        await(&NRF_UARTE0->EVENTS_TXDRDY);
        report("TXDRDY", now_ticks());
    }
    await(&NRF_UARTE0->EVENTS_ENDTX);
}

PROGRAM(send_and_reset) {
    if (!NRF_POWER->RESETREAS) {
        open_console();
        start_sending();
        wait_until_us(1255);
        NVIC_SystemReset();
    }
}

PROGRAM(send_and_fail) {
    open_console();
    start_sending();
    wait_until_us(1255);
    NRF_UARTE0->RXD.MAXCNT = 1;
    NRF_UARTE0->TASKS_STARTRX = 1; /* EasyDMA cannot reach address 0 */
}

/* Starts late, and then takes two bytes every 100 us. The argument is CONFIG. */
PROGRAM(receive_slowly) {
    NRF_P0->PIN_CNF[RTS_PIN] = 0;
    NRF_UARTE0->PSEL.RTS = RTS_PIN;
    NRF_UARTE0->PSEL.CTS = CTS_PIN;
    NRF_UARTE0->CONFIG = argument;
    open_console();
    report("CTS", NRF_UARTE0->EVENTS_CTS);
    count(&NRF_UARTE0->EVENTS_RXDRDY);
    NRF_UARTE0->RXD.PTR = (uint32_t)buffer;
    NRF_UARTE0->RXD.MAXCNT = 2;
    for (unsigned round = 0; round < 6; round++) {
        wait_until_us(1035 + 100 * round);
        report("RTS", NRF_P0->IN >> RTS_PIN & 1);
        NRF_UARTE0->EVENTS_ENDRX = 0;
        NRF_UARTE0->TASKS_STARTRX = 1;
        wait_until_us(1100 + 100 * round);
        if (NRF_UARTE0->EVENTS_ENDRX) {
            report_input("input");
        }
    }
    report("ERRORSRC", NRF_UARTE0->ERRORSRC);
    report_count();
}

/* As Nordic's OpenThread port does: EasyDMA gets no buffer. */
PROGRAM(receive_from_rxd) {
    open_console();
    NRF_UARTE0->TASKS_STARTRX = 1;
    wait_until_us(1035);
    for (unsigned index = 0; index < 12; index++) {
        await(&NRF_UARTE0->EVENTS_RXDRDY);
        report("input", NRF_UART0->RXD);
    }
}

PROGRAM(flush_twice) {
    start_receiving(10);
    wait_until_us(2000);
    for (unsigned round = 0; round < 2; round++) {
        NRF_UARTE0->EVENTS_RXSTARTED = 0;
        NRF_UARTE0->TASKS_FLUSHRX = 1;
        report("RXSTARTED", NRF_UARTE0->EVENTS_RXSTARTED);
    }
}

PROGRAM(echo_on_second) {
    NRF_UARTE1->BAUDRATE = UARTE_BAUDRATE_BAUDRATE_Baud1M;
    NRF_UARTE1->RXD.PTR = NRF_UARTE1->TXD.PTR = (uint32_t)buffer;
    NRF_UARTE1->RXD.MAXCNT = NRF_UARTE1->TXD.MAXCNT = 12;
    NRF_UARTE1->ENABLE = UARTE_ENABLE_ENABLE_Enabled;
    NRF_UARTE1->INTENSET = UARTE_INTENSET_ENDRX_Msk;
    NRF_UARTE1->TASKS_STARTRX = 1;
    while (!NVIC_GetPendingIRQ(UARTE1_IRQn)) {
    }
    NRF_UARTE1->TASKS_STARTTX = 1;
}
