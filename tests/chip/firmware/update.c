/* An update over the air. RESET names the part to build: a boot loader, an application or their server. */
#include <nrf52840.h>
#include <nrf52840_bitfields.h>
#include <string.h>

#include "reports.h"

#define APPLICATION 0x8000
#define STAGED 0xC0000 /* where a download waits, and where the server has what it sends */
#define IS_STAGED (STAGED + 0x1000)
#define CHUNKS 16

extern uint32_t stack_top[];

KEPT static struct __attribute__((packed)) {
    uint8_t length, number;
    uint32_t words[24];
} packet;

static void await(volatile uint32_t *event) {
    while (!*event) {
    }
    *event = 0;
}

static void say(const char *line) {
    NRF_UART0->BAUDRATE = UART_BAUDRATE_BAUDRATE_Baud1M;
    NRF_UART0->ENABLE = UART_ENABLE_ENABLE_Enabled;
    NRF_UART0->TASKS_STARTTX = 1;
    for (; *line; line++) {
        NRF_UART0->TXD = *line;
        await(&NRF_UART0->EVENTS_TXDRDY);
    }
}

static void write_flash(uint32_t address, uint32_t value) {
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Wen;
    WORD(address) = value;
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Ren;
}

static void erase_flash(uint32_t page) {
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Een;
    NRF_NVMC->ERASEPAGE = page;
    NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Ren;
}

static void move_packet(volatile uint32_t *task) {
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    while (!NRF_CLOCK->EVENTS_HFCLKSTARTED) {
    }
    NRF_RADIO->MODE = RADIO_MODE_MODE_Ieee802154_250Kbit;
    NRF_RADIO->PCNF0 = 8 | RADIO_PCNF0_PLEN_32bitZero << RADIO_PCNF0_PLEN_Pos | RADIO_PCNF0_CRCINC_Msk;
    NRF_RADIO->PCNF1 = 127;
    NRF_RADIO->CRCCNF = RADIO_CRCCNF_LEN_Two | RADIO_CRCCNF_SKIPADDR_Ieee802154 << RADIO_CRCCNF_SKIPADDR_Pos;
    NRF_RADIO->CRCPOLY = 0x11021;
    NRF_RADIO->FREQUENCY = 5;
    NRF_RADIO->PACKETPTR = (uint32_t)&packet;
    NRF_RADIO->SHORTS = RADIO_SHORTS_READY_START_Msk | RADIO_SHORTS_END_DISABLE_Msk;
    *task = 1;
    await(&NRF_RADIO->EVENTS_DISABLED);
}

/* As Nordic's MBR does, it learns from the UICR where to go on. */
void boot(void) {
    if (WORD(IS_STAGED) == 0) {
        erase_flash(APPLICATION);
        for (uint32_t offset = 0; offset < CHUNKS * sizeof packet.words; offset += 4) {
            write_flash(APPLICATION + offset, WORD(STAGED + offset));
        }
        erase_flash(IS_STAGED);
        say("installed\n");
    }
    uint32_t table = SCB->VTOR = NRF_UICR->NRFFW[0];
    ((void (*)(void))WORD(table + 4))();
}

void download(void) {
    say("version " VERSION "\n");
    for (unsigned count = 0; count < CHUNKS; count++) {
        move_packet(&NRF_RADIO->TASKS_RXEN);
        for (unsigned index = 0; index < sizeof packet.words / 4; index++) {
            write_flash(STAGED + packet.number * sizeof packet.words + 4 * index, packet.words[index]);
        }
    }
    write_flash(IS_STAGED, 0);
    NVIC_SystemReset();
}

void serve(void) {
    NRF_TIMER0->CC[0] = 6000;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE0_CLEAR_Msk;
    NRF_TIMER0->TASKS_START = 1;
    for (packet.number = 0; packet.number < CHUNKS; packet.number++) {
        await(&NRF_TIMER0->EVENTS_COMPARE[0]);
        packet.length = sizeof packet + 1;
        memcpy(packet.words, (const void *)(STAGED + packet.number * sizeof packet.words),
               sizeof packet.words);
        move_packet(&NRF_RADIO->TASKS_TXEN);
    }
    for (;;) {
        __WFI();
    }
}

#ifdef NAMES_APPLICATION
__attribute__((section(".uicr"), used)) static const uint32_t application = APPLICATION;
#endif

__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))stack_top,
    RESET,
};
