/* Programs that leave the radio or the UART alone while it works. */
#include "bench.h"

#define RF(offset) WORD(0x40088000 + (offset))
#define FRMFILT0 RF(0x600)
#define FIFOPCTRL RF(0x650)
#define RXFIFOCNT RF(0x66C)
#define RFIRQM0 RF(0x68C)
#define RFDATA RF(0x828)
#define RFST RF(0x838)

enum { ISRXON = 0xE3, FIFOP = 1 << 2, UART_TX = 1 << 5, UART_END_OF_TRANSMISSION = 1 << 4 };

static void listen_to_all(void) {
    RF(0x63C) = 11; /* channel 11 */
    FRMFILT0 = 0;
    RFST = ISRXON;
}

PROGRAM(count_bytes_at_us) {
    listen_to_all();
    wait_until_us(argument);
    report("count", RXFIFOCNT);
    wait_until_us(3000);
    while (RXFIFOCNT) {
        report("fifo", RFDATA);
    }
}

PROGRAM(time_each_byte) {
    listen_to_all();
    for (uint32_t count = 0; count < 21; count++) {
        while (RXFIFOCNT == count) {
        }
        report("time", now_ticks());
    }
}

static void note_interrupt(void) {
    report("time", now_ticks());
    RFIRQM0 = UART0(0x38) = 0;
    WORD(0xE000E180) = WORD(0xE000E190) = ~0u; /* the NVIC's ICER0 and ICER4 */
}

PROGRAM(sleep_until_more_bytes_than) {
    on_exception = note_interrupt;
    FIFOPCTRL = argument;
    RFIRQM0 = FIFOP;
    ENABLE_INTERRUPT(141);
    listen_to_all();
    __asm volatile("wfi");
}

/* The interrupt is unmasked only when the last of three bytes is under way. */
PROGRAM(unmask_while_sending) {
    on_exception = note_interrupt;
    UART0(0x30) |= UART_END_OF_TRANSMISSION;
    ENABLE_INTERRUPT(5);
    wait_until_us(100);
    UART0(0x00) = '.', UART0(0x00) = '\n', UART0(0x00) = '.';
    wait_until_us(122);
    UART0(0x38) = UART_TX;
    for (volatile unsigned rounds = 0; rounds < 1000; rounds++) {
    }
    UART0(0x00) = '\n';
}
