/* What Nordic's nrf_802154 driver asks of the RADIO and the PPI, and the settings that it leaves alone. */
#include "radio.h"

#define SEQUENCE 3 /* as `fill_packet` has it */
#define RAMP_UP_CHANNEL (FREE_PPI_CHANNEL + 1)

/* The argument is the power << 16 | SFD << 8 | the length. */
PROGRAM(send) {
    NRF_RADIO->SFD = argument >> 8 & 0xFF;
    start_frame(SHORT(PHYEND_DISABLE), (uint8_t)argument, (int8_t)(argument >> 16), FRAME_US);
    wait_until_us(DONE_US);
}

/* The argument is SFD. */
PROGRAM(receive) {
    NRF_RADIO->SFD = argument;
    TRACE(SYNC);
    start_listening(0);
    report_reception();
}

/* The argument is the frame type << 8 | the sequence number, which the driver looks for in an ACK. */
PROGRAM(match_header) {
    set_up(SHORT(RXREADY_START));
    TRACE(MHRMATCH);
    NRF_RADIO->MHRMATCHMAS = 0xFF000700;
    NRF_RADIO->MHRMATCHCONF = (argument & 0xFF00) | argument << 24;
    NRF_RADIO->TASKS_RXEN = 1;
    wait_until_us(DONE_US);
}

PROGRAM(receive_at_most) {
    start_listening(0);
    NRF_RADIO->PCNF1 = argument;
    report_reception();
}

/* The length then leaves out the CRC. With an argument it sends. */
PROGRAM(leave_crc_uncounted) {
    set_up(SHORT(READY_START));
    NRF_RADIO->PCNF0 &= ~RADIO_PCNF0_CRCINC_Msk;
    TRACE(END);
    if (argument) {
        fill_packet(18);
    }
    trigger_at_us(argument ? FRAME_US - 130 : 500,
                  argument ? &NRF_RADIO->TASKS_TXEN : &NRF_RADIO->TASKS_RXEN);
    report_reception();
}

/* Every ramp-up starts from DISABLED through an EGU, by a channel that switches itself off. The next
 * DISABLED, at the frame's end, then only starts the timer for the ACK. */
PROGRAM(acknowledge_as_the_driver_does) {
    volatile uint8_t ack[] = {5, 2, 0, 0};
    set_up(SHORT(RXREADY_START) | SHORT(ADDRESS_BCSTART) | SHORT(END_DISABLE));
    TRACE(TXREADY), TRACE(PHYEND);
    NRF_RADIO->MODECNF0 = RADIO_MODECNF0_RU_Fast;
    NRF_RADIO->BCC = 8 * 4;
    NRF_TIMER0->CC[0] = 1;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE0_STOP_Msk;
    connect(FREE_PPI_CHANNEL, &NRF_RADIO->EVENTS_DISABLED, &NRF_EGU0->TASKS_TRIGGER[15]);
    connect(RAMP_UP_CHANNEL, &NRF_EGU0->EVENTS_TRIGGERED[15], &NRF_RADIO->TASKS_RXEN);
    connect(FREE_PPI_CHANNEL + 2, &NRF_EGU0->EVENTS_TRIGGERED[15], &NRF_TIMER0->TASKS_START);
    NRF_PPI->FORK[RAMP_UP_CHANNEL].TEP = (uint32_t)&NRF_PPI->TASKS_CHG[0].DIS;
    NRF_PPI->CHG[0] = 1u << RAMP_UP_CHANNEL;
    NRF_RADIO->TASKS_DISABLE = 1;

    await(&NRF_RADIO->EVENTS_BCMATCH);
    ack[3] = packet[3];
    await(&NRF_RADIO->EVENTS_CRCOK);
    report("state", NRF_RADIO->STATE);
    NRF_TIMER0->CC[1] = 1 + 192 - 40 - 23;
    NRF_TIMER0->SHORTS = TIMER_SHORTS_COMPARE1_STOP_Msk;
    NRF_RADIO->PACKETPTR = (uint32_t)ack;
    NRF_RADIO->SHORTS = SHORT(TXREADY_START) | SHORT(PHYEND_DISABLE);
    connect(FREE_PPI_CHANNEL + 3, &NRF_TIMER0->EVENTS_COMPARE[1], &NRF_RADIO->TASKS_TXEN);
    wait_until_us(DONE_US);
}

PROGRAM(send_and_await_ack) {
    start_frame(SHORT(PHYEND_DISABLE) | SHORT(DISABLED_RXEN) | SHORT(RXREADY_START), 20, 0, FRAME_US);
    TRACE(MHRMATCH);
    NRF_RADIO->MHRMATCHMAS = 0xFF000700;
    NRF_RADIO->MHRMATCHCONF = SEQUENCE << 24 | 2 << 8;
    await(&NRF_RADIO->EVENTS_DISABLED);
    NRF_RADIO->SHORTS = SHORT(RXREADY_START);
    report_reception();
}

PROGRAM(assess_until_clear) {
    set_up(SHORT(RXREADY_CCASTART) | SHORT(CCAIDLE_TXEN) | SHORT(TXREADY_START));
    TRACE(CCAIDLE), TRACE(TXREADY);
    connect(FREE_PPI_CHANNEL, &NRF_RADIO->EVENTS_CCABUSY, &NRF_RADIO->TASKS_CCASTART);
    trigger_at_us(FRAME_US - 130, &NRF_RADIO->TASKS_RXEN);
    wait_until_us(DONE_US);
}

/* The argument is CCACORRCNT << 8 | the mode. */
PROGRAM(assess_and_sample) {
    set_up(0);
    TRACE(CCAIDLE), TRACE(CCABUSY), TRACE(RSSIEND);
    NRF_RADIO->CCACTRL = argument >> 8 << RADIO_CCACTRL_CCACORRCNT_Pos | (argument & 7);
    NRF_RADIO->TASKS_RXEN = 1;
    trigger_at_us(FRAME_US + 200, &NRF_RADIO->TASKS_CCASTART);
    NRF_RADIO->TASKS_RSSISTART = 1;
    wait_until_us(DONE_US);
    report("RSSISAMPLE", NRF_RADIO->RSSISAMPLE);
}

/* The argument is the fast ramp-up << 16 | TIFS. */
PROGRAM(answer_after_spacing) {
    NRF_RADIO->TIFS = argument & 0xFFFF;
    NRF_RADIO->MODECNF0 |= argument >> 16;
    start_listening(SHORT(END_DISABLE) | SHORT(DISABLED_TXEN));
    wait_until_us(DONE_US);
    NRF_RADIO->SHORTS = 0;
    NRF_RADIO->TASKS_DISABLE = 1;
}

PROGRAM(listen_after_spacing) {
    NRF_RADIO->TIFS = argument;
    start_frame(SHORT(END_DISABLE) | SHORT(DISABLED_RXEN), 20, 0, FRAME_US);
    wait_until_us(DONE_US);
}

PROGRAM(send_carrier) {
    set_up(0);
    NRF_RADIO->TASKS_TXEN = 1;
}

PROGRAM(turn_round_by_ppi) {
    connect(FREE_PPI_CHANNEL, &NRF_RADIO->EVENTS_END, &NRF_RADIO->TASKS_TXEN);
    start_listening(SHORT(END_DISABLE));
    report_state_at_us(DONE_US);
    NRF_RADIO->TASKS_DISABLE = 1;
}

static void use_bluetooth(uint32_t mode) {
    set_up(SHORT(READY_START) | SHORT(END_DISABLE));
    trace_frame();
    NRF_RADIO->MODE = mode;
    NRF_RADIO->PCNF0 =
        8 | 1 << RADIO_PCNF0_S0LEN_Pos | (mode == RADIO_MODE_MODE_Ble_2Mbit) << RADIO_PCNF0_PLEN_Pos;
    NRF_RADIO->PCNF1 = 37 | 3 << RADIO_PCNF1_BALEN_Pos;
    NRF_RADIO->CRCCNF = RADIO_CRCCNF_LEN_Three;
}

/* The argument is the mode. */
PROGRAM(advertise) {
    use_bluetooth(argument);
    packet[0] = 0x42, packet[1] = 30;
    NRF_RADIO->TXPOWER = RADIO_TXPOWER_TXPOWER_Pos8dBm;
    trigger_at_us(FRAME_US - 140, &NRF_RADIO->TASKS_TXEN);
    wait_until_us(DONE_US);
}

PROGRAM(advertise_and_then_send) {
    use_bluetooth(RADIO_MODE_MODE_Ble_1Mbit);
    packet[1] = 6;
    NRF_RADIO->TASKS_TXEN = 1;
    await(&NRF_RADIO->EVENTS_DISABLED);
    NRF_RADIO->POWER = 0;
    NRF_RADIO->POWER = 1;
    set_up(SHORT(TXREADY_START));
    fill_packet(20);
    trigger_at_us(2000, &NRF_RADIO->TASKS_TXEN);
}

PROGRAM(scan) {
    use_bluetooth(RADIO_MODE_MODE_Ble_1Mbit);
    trigger_at_us(500, &NRF_RADIO->TASKS_RXEN);
    report_reception();
}

/* The argument is an offset in the RADIO. */
PROGRAM(connect_event) {
    WORD(NRF_RADIO_BASE + argument) = 0;
    connect(FREE_PPI_CHANNEL, &WORD(NRF_RADIO_BASE + argument), &NRF_EGU0->TASKS_TRIGGER[0]);
}

PROGRAM(connect_task) {
    connect(FREE_PPI_CHANNEL, &NRF_EGU0->EVENTS_TRIGGERED[0], &WORD(NRF_RADIO_BASE + argument));
    NRF_EGU0->TASKS_TRIGGER[0] = 1;
    report("FREQUENCY", NRF_RADIO->FREQUENCY);
}
