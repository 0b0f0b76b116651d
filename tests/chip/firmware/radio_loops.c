/* Loops that poll while the RADIO moves the bytes of a long frame. Each counts its rounds. */
#include "radio.h"

static void count_rounds_until(const volatile uint32_t *event) {
    uint32_t rounds = 0;
    while (!*event) {
        rounds++;
    }
    report("rounds", rounds), report("time", now_ticks()), report("byte", packet[2]);
}

PROGRAM(poll_while_sending) {
    start_frame(SHORT(PHYEND_DISABLE), 127, 0, FRAME_US);
    await(&NRF_RADIO->EVENTS_ADDRESS);
    packet[2] = 0xEE;
    count_rounds_until(&NRF_RADIO->EVENTS_END);
}

PROGRAM(poll_while_receiving) {
    start_listening(0);
    count_rounds_until(&NRF_RADIO->EVENTS_END);
}

PROGRAM(poll_the_packet) {
    packet[100] = 0;
    start_listening(0);
    uint32_t rounds = 0;
    while (!packet[100]) {
        rounds++;
    }
    report("rounds", rounds), report("time", now_ticks()), report("byte", packet[2]);
}
