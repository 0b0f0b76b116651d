/* Images that lean on what the models lack. */
#include "bench.h"

[[gnu::noipa]] void start_sound(void) __asm__("_ZN5audio5Codec5StartEv");

void start_sound(void) {
    for (unsigned count = 0; count < 3; count++) {
        NRF_I2S->ENABLE = 1;
    }
}

PROGRAM(use_a_missing_peripheral) {
    start_sound();
    report("done", 1);
}

PROGRAM(only_probe_and_switch_off) {
    report("MPU_TYPE", MPU->TYPE);
    NRF_QDEC->ENABLE = 0;
    NRF_QDEC->INTENCLR = ~0u;
    NRF_QDEC->EVENTS_STOPPED = 0;
    (void)NRF_QDEC->EVENTS_STOPPED;
}

PROGRAM(sleep_until_an_event_that_never_comes) {
    report("booted", 1);
    flush();
    NRF_PDM->INTENSET = PDM_INTENSET_END_Msk;
    NRF_PDM->TASKS_START = 1;
    for (;;) {
        __WFI();
    }
}

/* As Nordic's driver starts the CryptoCell's noise source: every round writes. */
PROGRAM(write_until_it_reads_back) {
    do {
        NRF_PDM->GAINL = 0x28;
    } while (NRF_PDM->GAINL != 0x28);
}

PROGRAM(only_claim_to_send) {
    wait_until_us(50000);
    for (uint32_t count = 0; count < 3; count++) {
        report("sent", count);
        flush();
    }
    report("done", 1); /* ends the line before it */
}

/* Nordic's SDKs put the DK's LEDs out like this. */
PROGRAM(poll_with_pins_high) {
    NRF_P0->OUTSET = 3 << 13;
    NRF_P0->DIRSET = 7 << 13;
    wait_until_us(2000000);
}

PROGRAM(send_a_frame_and_poll) {
    volatile uint8_t frame[12] = {11, 0x41, 0x88, 0, 0xCE, 0xFA, 0xFF, 0xFF, 1}; /* an empty broadcast */
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    await(&NRF_CLOCK->EVENTS_HFCLKSTARTED);
    NRF_RADIO->MODE = RADIO_MODE_MODE_Ieee802154_250Kbit;
    NRF_RADIO->PCNF0 = 8 | RADIO_PCNF0_PLEN_32bitZero << RADIO_PCNF0_PLEN_Pos | RADIO_PCNF0_CRCINC_Msk;
    NRF_RADIO->PCNF1 = 127;
    NRF_RADIO->CRCCNF = 2 | RADIO_CRCCNF_SKIPADDR_Ieee802154 << RADIO_CRCCNF_SKIPADDR_Pos;
    NRF_RADIO->CRCPOLY = 0x11021;
    NRF_RADIO->FREQUENCY = 80;
    NRF_RADIO->PACKETPTR = (uint32_t)frame;
    NRF_RADIO->SHORTS = RADIO_SHORTS_READY_START_Msk | RADIO_SHORTS_PHYEND_DISABLE_Msk;
    wait_until_us(50000);
    NRF_RADIO->TASKS_TXEN = 1;
    wait_until_us(2000000);
}
