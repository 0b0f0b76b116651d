/* What the RADIO's programs share. A sender's frame starts at FRAME_US, plus its delay. */
#pragma once

#include "bench.h"

#define FRAME_US 1000
#define DONE_US 7000
#define SHORT(name) RADIO_SHORTS_##name##_Msk
#define TRACE(name) trace(#name, &NRF_RADIO->EVENTS_##name)

KEPT static volatile uint8_t packet[128];

static inline void set_up(uint32_t shorts) {
    NRF_CLOCK->TASKS_HFCLKSTART = 1;
    NRF_RADIO->MODE = RADIO_MODE_MODE_Ieee802154_250Kbit;
    NRF_RADIO->PCNF0 = 8 | RADIO_PCNF0_PLEN_32bitZero << RADIO_PCNF0_PLEN_Pos | RADIO_PCNF0_CRCINC_Msk;
    NRF_RADIO->PCNF1 = 127;
    NRF_RADIO->CRCCNF = RADIO_CRCCNF_LEN_Two | RADIO_CRCCNF_SKIPADDR_Ieee802154 << RADIO_CRCCNF_SKIPADDR_Pos;
    NRF_RADIO->CRCPOLY = 0x11021;
    NRF_RADIO->FREQUENCY = 5;
    NRF_RADIO->PACKETPTR = (uint32_t)packet;
    NRF_RADIO->SHORTS = shorts;
    while (!NRF_CLOCK->EVENTS_HFCLKSTARTED) {
    }
}

static inline void fill_packet(uint8_t length) {
    for (uint8_t index = 0; index < sizeof packet; index++) {
        packet[index] = index ? index : length;
    }
}

static inline void trigger_at_us(uint32_t time_us, volatile uint32_t* task) {
    wait_until_us(time_us);
    *task = 1;
}

static inline void report_state_at_us(uint32_t time_us) {
    wait_until_us(time_us);
    report("state", NRF_RADIO->STATE);
}

static inline void trace_frame(void) {
    TRACE(READY), TRACE(ADDRESS), TRACE(FRAMESTART), TRACE(PAYLOAD), TRACE(END), TRACE(PHYEND);
    TRACE(CRCOK), TRACE(CRCERROR), TRACE(DISABLED), TRACE(TXREADY), TRACE(RXREADY);
}

static inline void start_frame(uint32_t shorts, uint8_t length, int8_t power_dbm, uint32_t start_us) {
    set_up(shorts | SHORT(TXREADY_START));
    fill_packet(length);
    trace_frame();
    NRF_RADIO->TXPOWER = (uint8_t)power_dbm;
    trigger_at_us(start_us - 130, &NRF_RADIO->TASKS_TXEN);
}

static inline void start_listening(uint32_t shorts) {
    set_up(shorts | SHORT(RXREADY_START) | SHORT(ADDRESS_RSSISTART));
    trace_frame();
    trigger_at_us(500, &NRF_RADIO->TASKS_RXEN);
}

static inline void report_reception(void) {
    report_state_at_us(DONE_US);
    report("CRCSTATUS", NRF_RADIO->CRCSTATUS);
    report("PDUSTAT", NRF_RADIO->PDUSTAT);
    report("RSSISAMPLE", NRF_RADIO->RSSISAMPLE);
    for (unsigned index = 0; index < 22; index++) {
        report("packet", packet[index]);
    }
}
