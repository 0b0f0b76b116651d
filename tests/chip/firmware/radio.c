/* The RADIO's states, events and measurements. */
#include "radio.h"

/* Bit 0 of the argument asks for the fast ramp-up. */
PROGRAM(walk_tx_states) {
    set_up(0);
    fill_packet(20);
    trace_frame();
    NRF_RADIO->MODECNF0 |= argument;
    report_state_at_us(490);
    trigger_at_us(500, &NRF_RADIO->TASKS_TXEN);
    report_state_at_us(510);
    report_state_at_us(990);
    trigger_at_us(FRAME_US, &NRF_RADIO->TASKS_START);
    report_state_at_us(1010);
    report_state_at_us(1990);
    trigger_at_us(2000, &NRF_RADIO->TASKS_DISABLE);
    report_state_at_us(2010);
    report_state_at_us(2100);
}

PROGRAM(walk_rx_states) {
    set_up(0);
    trace_frame();
    NRF_RADIO->MODECNF0 |= argument;
    trigger_at_us(500, &NRF_RADIO->TASKS_RXEN);
    report_state_at_us(510);
    report_state_at_us(690);
    trigger_at_us(700, &NRF_RADIO->TASKS_START);
    report_state_at_us(710);
    trigger_at_us(800, &NRF_RADIO->TASKS_STOP);
    report_state_at_us(810);
    trigger_at_us(2000, &NRF_RADIO->TASKS_DISABLE);
    report_state_at_us(2010);
}

/* The argument's bytes, from the lowest: length, power in dBm, delay in tens of microseconds. */
PROGRAM(send) {
    start_frame(SHORT(PHYEND_DISABLE), (uint8_t)argument, (int8_t)(argument >> 8),
                FRAME_US + 10 * (argument >> 16));
    wait_until_us(DONE_US);
}

PROGRAM(send_and_cut_short) {
    start_frame(0, 20, 0, FRAME_US);
    trigger_at_us(FRAME_US + 400, &NRF_RADIO->TASKS_DISABLE);
    wait_until_us(DONE_US);
}

/* The argument is the shortcuts that lead on from the frame's end. */
PROGRAM(send_then_follow) {
    start_frame(argument, 20, 0, FRAME_US);
    report_state_at_us(2200);
}

PROGRAM(send_then_enable_receiver) {
    start_frame(0, 20, 0, FRAME_US);
    trigger_at_us(2000, &NRF_RADIO->TASKS_RXEN);
    report_state_at_us(2200);
}

/* The argument is further shortcuts. */
PROGRAM(receive) {
    start_listening(argument);
    report_reception();
}

PROGRAM(receive_at_most) {
    set_up(SHORT(READY_START));
    trace_frame();
    NRF_RADIO->PCNF1 = argument;
    NRF_RADIO->TASKS_RXEN = 1;
    report_reception();
}

PROGRAM(receive_on_frequency) {
    set_up(SHORT(READY_START));
    trace_frame();
    NRF_RADIO->FREQUENCY = argument;
    NRF_RADIO->TASKS_RXEN = 1;
    report_reception();
}

PROGRAM(send_on_frequency) {
    start_frame(0, 20, 0, FRAME_US);
    NRF_RADIO->FREQUENCY = argument;
    NRF_RADIO->TASKS_DISABLE = 1;
    trigger_at_us(FRAME_US, &NRF_RADIO->TASKS_TXEN);
}

/* The receiver is idle until then. */
PROGRAM(start_listening_at_us) {
    set_up(0);
    trace_frame();
    NRF_RADIO->TASKS_RXEN = 1;
    trigger_at_us(argument, &NRF_RADIO->TASKS_START);
    report_reception();
}

PROGRAM(stop_listening_at_us) {
    start_listening(0);
    trigger_at_us(argument, &NRF_RADIO->TASKS_DISABLE);
    report_reception();
}

PROGRAM(cycle_power_in_mid_frame) {
    start_listening(0);
    wait_until_us(FRAME_US + 400);
    NRF_RADIO->POWER = 0;
    NRF_RADIO->POWER = 1;
    report("SHORTS", NRF_RADIO->SHORTS);
    report("FREQUENCY", NRF_RADIO->FREQUENCY);
    report("EVENTS_READY", NRF_RADIO->EVENTS_READY);
    report_reception();
}

/* The argument is the low half of CCACTRL: mode and threshold. */
PROGRAM(assess) {
    set_up(0);
    TRACE(CCAIDLE), TRACE(CCABUSY);
    NRF_RADIO->CCACTRL = (NRF_RADIO->CCACTRL & 0xFFFF0000) | argument;
    NRF_RADIO->TASKS_RXEN = 1;
    trigger_at_us(FRAME_US + 200, &NRF_RADIO->TASKS_CCASTART);
    wait_until_us(2000);
}

/* The argument is further shortcuts. */
PROGRAM(assess_and_send) {
    set_up(argument | SHORT(RXREADY_CCASTART) | SHORT(CCAIDLE_TXEN) | SHORT(CCABUSY_DISABLE) |
           SHORT(TXREADY_START));
    fill_packet(20);
    TRACE(CCAIDLE), TRACE(CCABUSY), TRACE(TXREADY), TRACE(PHYEND), TRACE(DISABLED);
    NRF_RADIO->MODECNF0 |= RADIO_MODECNF0_RU_Fast;
    trigger_at_us(FRAME_US + 200, &NRF_RADIO->TASKS_RXEN);
    wait_until_us(DONE_US);
}

PROGRAM(abandon_measurements) {
    set_up(0);
    TRACE(CCAIDLE), TRACE(CCASTOPPED), TRACE(EDEND), TRACE(EDSTOPPED);
    NRF_RADIO->TASKS_RXEN = 1;
    trigger_at_us(1000, &NRF_RADIO->TASKS_CCASTART);
    trigger_at_us(1100, &NRF_RADIO->TASKS_CCASTOP);
    trigger_at_us(2000, &NRF_RADIO->TASKS_EDSTART);
    trigger_at_us(2100, &NRF_RADIO->TASKS_EDSTOP);
    wait_until_us(3000);
}

/* The argument is EDCNT << 16 | the start in microseconds. */
PROGRAM(detect_energy) {
    set_up(SHORT(READY_EDSTART) | SHORT(EDEND_DISABLE));
    TRACE(EDEND), TRACE(DISABLED);
    NRF_RADIO->EDCNT = argument >> 16;
    trigger_at_us((argument & 0xFFFF) - 130, &NRF_RADIO->TASKS_RXEN);
    wait_until_us(DONE_US);
    report("EDSAMPLE", NRF_RADIO->EDSAMPLE);
}

PROGRAM(sample_rssi) {
    set_up(0);
    NRF_RADIO->TASKS_RXEN = 1;
    for (uint32_t time_us = FRAME_US - 200; time_us < FRAME_US + 400; time_us += 400) {
        trigger_at_us(time_us, &NRF_RADIO->TASKS_RSSISTART);
        await(&NRF_RADIO->EVENTS_RSSIEND);
        report("RSSISAMPLE", NRF_RADIO->RSSISAMPLE);
    }
}

/* The argument is a register's offset << 8 | the bits to flip in it. */
PROGRAM(misconfigure) {
    set_up(0);
    WORD(NRF_RADIO_BASE + (argument >> 8)) ^= argument & 0xFF;
    NRF_RADIO->TASKS_RXEN = 1;
}

/* The crystal stops before the radio is enabled, or after. */
PROGRAM(stop_crystal_at_us) {
    set_up(0);
    if (argument < FRAME_US) {
        trigger_at_us(argument, &NRF_CLOCK->TASKS_HFCLKSTOP);
    }
    trigger_at_us(FRAME_US, &NRF_RADIO->TASKS_RXEN);
    trigger_at_us(argument, &NRF_CLOCK->TASKS_HFCLKSTOP);
}

PROGRAM(assess_while_ramping_up) {
    set_up(SHORT(RXREADY_START));
    TRACE(CCAIDLE);
    trigger_at_us(500, &NRF_RADIO->TASKS_RXEN);
    NRF_RADIO->TASKS_CCASTART = 1;
    wait_until_us(DONE_US);
}

PROGRAM(count_bits) {
    set_up(SHORT(RXREADY_START) | SHORT(ADDRESS_BCSTART));
    TRACE(BCMATCH);
    NRF_RADIO->BCC = 8 * 3;
    NRF_RADIO->TASKS_RXEN = 1;
    await(&NRF_RADIO->EVENTS_BCMATCH);
    report("first", now_ticks());
    NRF_RADIO->BCC = 8 * 10;
    await(&NRF_RADIO->EVENTS_BCMATCH);
    NRF_RADIO->BCC = 8 * 22; /* a byte more than the frame has */
    wait_until_us(DONE_US);
}
