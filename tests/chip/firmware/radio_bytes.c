/* When the RADIO reads and writes each byte of a packet. */
#include "radio.h"

#define LENGTH 20

/* A probe's broadcast: its header, then the flow's number. */
static const uint8_t header[] = {LENGTH, 0x41, 0x98, 0x07, 0xED, 0x5E, 0xFF, 0xFF, 0x01, 0x00, 0x0A, 0x0B};

static void write_frame(void) {
    for (uint8_t index = 0; index <= LENGTH; index++) {
        packet[index] = index < sizeof header ? header[index] : index;
    }
}

static void invert_from(unsigned first) {
    for (unsigned index = first; index <= LENGTH; index++) {
        packet[index] ^= 0xFF;
    }
}

static void clear_compare(void) {
    NRF_TIMER2->EVENTS_COMPARE[1] = 0;
}

static void pass_time_until_us(uint32_t time_us, bool sleeps) {
    if (sleeps) {
        on_exception = clear_compare;
        NRF_TIMER2->CC[1] = 16 * time_us;
        NRF_TIMER2->INTENSET = TIMER_INTENSET_COMPARE1_Msk;
        NVIC_EnableIRQ(TIMER2_IRQn);
        __WFI();
    }
    wait_until_us(time_us);
}

static void start_sending(void) {
    set_up(SHORT(TXREADY_START) | SHORT(PHYEND_DISABLE));
    TRACE(END);
    trigger_at_us(FRAME_US - 130, &NRF_RADIO->TASKS_TXEN);
}

/* The argument is the first byte to invert before the frame starts. */
PROGRAM(send) {
    write_frame();
    invert_from(argument);
    start_sending();
    pass_time_until_us(DONE_US, true);
}

/* The argument is whether it sleeps << 16 | when it inverts all the bytes, in microseconds. */
PROGRAM(invert_while_sending) {
    write_frame();
    start_sending();
    pass_time_until_us(argument & 0xFFFF, argument >> 16);
    invert_from(1);
    pass_time_until_us(DONE_US, argument >> 16);
}

PROGRAM(change_and_change_back) {
    write_frame();
    start_sending();
    for (uint32_t time_us = FRAME_US + 300; time_us < FRAME_US + 500; time_us += 100) {
        pass_time_until_us(time_us, true);
        invert_from(12);
    }
    pass_time_until_us(DONE_US, true);
}

/* Until the preamble is under way, the buffer holds an ACK of the argument's length. */
PROGRAM(write_during_preamble) {
    fill_packet((uint8_t)argument);
    packet[1] = 2;
    start_sending();
    wait_until_us(FRAME_US + 140);
    write_frame();
    wait_until_us(DONE_US);
}

PROGRAM(point_elsewhere_after_start) {
    static uint8_t other[128];
    write_frame();
    start_sending();
    wait_until_us(FRAME_US + 10);
    NRF_RADIO->PACKETPTR = (uint32_t)other;
    wait_until_us(DONE_US);
}

PROGRAM(stop_sending_at_us) {
    write_frame();
    start_sending();
    trigger_at_us(argument, &NRF_RADIO->TASKS_STOP);
    wait_until_us(DONE_US);
}

/* Both frames start out alike and end unlike, or with an argument the other way round. */
PROGRAM(send_twice) {
    write_frame();
    set_up(SHORT(TXREADY_START) | SHORT(PHYEND_DISABLE));
    for (uint8_t round = 0; round < 2; round++) {
        packet[12] = argument ? round : packet[12];
        NRF_RADIO->TASKS_TXEN = 1;
        await(&NRF_RADIO->EVENTS_ADDRESS);
        packet[12] = argument ? 9 : round;
        await(&NRF_RADIO->EVENTS_DISABLED);
    }
}

/* The argument is whether it sleeps << 16 | when it looks at the packet, in microseconds. */
PROGRAM(look_at_us) {
    uint8_t seen[LENGTH + 1];
    start_listening(0);
    pass_time_until_us(argument & 0xFFFF, argument >> 16);
    for (unsigned index = 0; index <= LENGTH; index++) {
        seen[index] = packet[index];
    }
    wait_until_us(DONE_US);
    for (unsigned index = 0; index <= LENGTH; index++) {
        report("packet", seen[index]);
    }
    report("CRCSTATUS", NRF_RADIO->CRCSTATUS);
    report("RXCRC", NRF_RADIO->RXCRC);
}

/* The PPI disables the radio at that time, while the core sleeps. */
PROGRAM(sleep_through_disabling_at_us) {
    NRF_TIMER2->CC[2] = 16 * argument;
    connect(FREE_PPI_CHANNEL, &NRF_TIMER2->EVENTS_COMPARE[2], &NRF_RADIO->TASKS_DISABLE);
    look_at_us(1 << 16 | 3000);
}
