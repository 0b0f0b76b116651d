/* The RADIO in IEEE 802.15.4 mode. TIMER0 is the MAC's timer; TIMER2 starts ACKs through the PPI.
 *
 * Every command starts from DISABLED, since the radio must pass there between sending and receiving
 * (erratum 204), and runs on shortcuts from then on.
 */
#include "platforms/nrf52840/phy.h"

#include <string.h>

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/clock.h"
#include "platforms/nrf52840/usage.h"

#define ENERGY_FLOOR_DBM (-92) /* product specification, ED_RSSIOFFS */
#define LQI_SCALE 4            /* ED_RSSISCALE */
#define ONE_MHZ 4              /* as a TIMER's prescaler */

#define ADDRESSED_BYTES 13 /* up to the end of the longest destination address */
#define SHORT(name) RADIO_SHORTS_##name##_Msk

typedef enum { OFF, DONE, LISTEN, TRANSMIT, ASSESS_AND_TRANSMIT, ACKNOWLEDGE, MEASURE } command_t;

static command_t command;
static bool awaiting_clock;
static uint8_t tuned_channel;
static uint8_t incoming[1 + PHY_MAX_PSDU_BYTES], outgoing[1 + PHY_MAX_PSDU_BYTES]; /* length, then PSDU */

/* What the registers hold, so that only changes are written. */
static struct {
    uint32_t shorts, pointer, frequency, interrupts, ppi_channels;
} held;
static bool timer_is_running;

static void set(volatile uint32_t *hardware, uint32_t *copy, uint32_t value) {
    if (*copy != value) {
        *hardware = *copy = value;
    }
}

static void set_bits(volatile uint32_t *setter, volatile uint32_t *clearer, uint32_t *copy, uint32_t bits) {
    if (*copy & ~bits) {
        *clearer = *copy & ~bits;
    }
    if (bits & ~*copy) {
        *setter = bits & ~*copy;
    }
    *copy = bits;
}

static void set_shorts(uint32_t shorts) {
    set(&NRF_RADIO->SHORTS, &held.shorts, shorts);
}

static void set_interrupts(uint32_t events) {
    set_bits(&NRF_RADIO->INTENSET, &NRF_RADIO->INTENCLR, &held.interrupts, events);
}

static void set_ppi_channels(uint32_t channels) {
    set_bits(&NRF_PPI->CHENSET, &NRF_PPI->CHENCLR, &held.ppi_channels, channels);
}

static void stop_radio(void) {
    set_interrupts(0);
    if (command != DONE && command != OFF) { /* else its shortcuts have disabled it, and lead no further */
        set_shorts(0);
    }
    set_ppi_channels(held.ppi_channels & ~(1u << PPI_SEND_ACK));
    if (NRF_RADIO->STATE != RADIO_STATE_STATE_Disabled) {
        NRF_RADIO->TASKS_DISABLE = 1;
        while (NRF_RADIO->STATE != RADIO_STATE_STATE_Disabled) {
        }
    }
}

static void prepare_transmission(uint32_t shorts) {
    set_ppi_channels(0);
    set(&NRF_RADIO->PACKETPTR, &held.pointer, (uint32_t)outgoing);
    set_shorts(shorts | SHORT(TXREADY_START) | SHORT(PHYEND_DISABLE));
    NRF_RADIO->EVENTS_CCABUSY = 0;
    NRF_RADIO->EVENTS_PHYEND = 0;
    NRF_RADIO->EVENTS_DISABLED = 0;
    set_interrupts(RADIO_INTENSET_DISABLED_Msk);
}

static void prepare_reception(void) {
    memset(incoming + 1, 0xFF, ADDRESSED_BYTES);
    set(&NRF_RADIO->PACKETPTR, &held.pointer, (uint32_t)incoming);
    set_shorts(SHORT(RXREADY_START) | SHORT(ADDRESS_RSSISTART) | SHORT(END_DISABLE));
    NRF_RADIO->EVENTS_ADDRESS = 0;
    NRF_RADIO->EVENTS_END = 0;
    set_interrupts(RADIO_INTENSET_END_Msk);
    NRF_TIMER2->TASKS_SHUTDOWN = 1;
    NRF_TIMER2->TASKS_CLEAR = 1;
    NRF_TIMER2->EVENTS_COMPARE[0] = 0;
    set_ppi_channels(1u << PPI_START_ACK_TIMER);
}

bool phy_is_on(void) {
    return command != OFF && command != DONE && !awaiting_clock;
}

static void count_time(bool is_on) {
    if (usage_is_counted) {
        usage_count_radio(is_on);
    }
}

static void start_radio(void) {
    count_time(true);
    set(&NRF_RADIO->FREQUENCY, &held.frequency, 5u * (tuned_channel - 10u)); /* MHz above 2400 */
    if (command == TRANSMIT) {
        prepare_transmission(0);
        NRF_RADIO->TASKS_TXEN = 1;
        phy_on_transmitting(outgoing + 1);
        return;
    }
    if (command == ASSESS_AND_TRANSMIT) {
        prepare_transmission(SHORT(RXREADY_CCASTART) | SHORT(CCAIDLE_TXEN) | SHORT(CCABUSY_DISABLE));
    } else if (command == MEASURE) {
        set_shorts(SHORT(READY_EDSTART) | SHORT(EDEND_DISABLE));
        NRF_RADIO->EVENTS_EDEND = 0;
        set_interrupts(RADIO_INTENSET_EDEND_Msk);
    } else {
        prepare_reception();
    }
    NRF_RADIO->TASKS_RXEN = 1;
    if (command == ASSESS_AND_TRANSMIT) {
        phy_on_transmitting(outgoing + 1);
    }
}

static void need_clock(void) {
    if (command == OFF) {
        clock_request(CLOCK_FOR_RADIO);
        awaiting_clock = !clock_is_stable();
    }
}

static void begin(command_t next, uint8_t channel) {
    need_clock();
    stop_radio();
    command = next;
    tuned_channel = channel;
    if (!awaiting_clock) {
        start_radio();
    }
}

static void finish(void) {
    count_time(false);
    command = DONE;
    set_interrupts(0);
}

static void finish_reception(void) {
    uint8_t length = incoming[0] & PHY_MAX_PSDU_BYTES;
    finish();
    if (NRF_RADIO->CRCSTATUS != RADIO_CRCSTATUS_CRCSTATUS_CRCOk || length < 2) {
        begin(LISTEN, tuned_channel);
        return;
    }
    unsigned lqi = incoming[length - 1] * LQI_SCALE; /* the radio puts it where the FCS was */
    phy_on_received(incoming + 1, length, (int8_t)-(int)NRF_RADIO->RSSISAMPLE,
                    lqi < 255 ? (uint8_t)lqi : 255);
}

void RADIO_IRQHandler(void) {
    if (awaiting_clock || command == OFF || command == DONE) {
        return;
    }
    if (command == LISTEN) {
        if (NRF_RADIO->EVENTS_END) {
            finish_reception();
        }
    } else if (command == MEASURE) {
        if (NRF_RADIO->EVENTS_EDEND) {
            finish();
            phy_on_energy((int8_t)(ENERGY_FLOOR_DBM + (int)NRF_RADIO->EDSAMPLE));
        }
    } else if (take_event(&NRF_RADIO->EVENTS_DISABLED)) {
        if (NRF_RADIO->EVENTS_PHYEND) {
            if (usage_is_counted) {
                usage_count_frame(outgoing + 1, outgoing[0]);
            }
            finish();
            phy_on_transmitted();
        } else if (NRF_RADIO->EVENTS_CCABUSY) {
            finish();
            phy_on_channel_busy();
        }
    }
}

void phy_on_clock_stable(void) {
    if (awaiting_clock && clock_is_stable()) {
        awaiting_clock = false;
        if (command != DONE) {
            start_radio();
        }
    }
}

void phy_init(void) {
    NRF_RADIO->MODE = RADIO_MODE_MODE_Ieee802154_250Kbit;
    NRF_RADIO->MODECNF0 |= RADIO_MODECNF0_RU_Fast;
    NRF_RADIO->PCNF0 = 8 << RADIO_PCNF0_LFLEN_Pos | RADIO_PCNF0_PLEN_32bitZero << RADIO_PCNF0_PLEN_Pos |
                       RADIO_PCNF0_CRCINC_Msk;
    NRF_RADIO->PCNF1 = PHY_MAX_PSDU_BYTES << RADIO_PCNF1_MAXLEN_Pos;
    NRF_RADIO->CRCCNF = RADIO_CRCCNF_LEN_Two | RADIO_CRCCNF_SKIPADDR_Ieee802154 << RADIO_CRCCNF_SKIPADDR_Pos;
    NRF_RADIO->CRCPOLY = 0x11021;
    NRF_RADIO->CRCINIT = 0;

    NRF_TIMER0->PRESCALER = ONE_MHZ;
    NRF_TIMER0->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_TIMER0->INTENSET = TIMER_INTENSET_COMPARE0_Msk;

    NRF_TIMER2->PRESCALER = ONE_MHZ;
    NRF_TIMER2->CC[0] = PHY_TURNAROUND_US - PHY_RX_DELAY_US - PHY_RAMP_UP_US;
    NRF_TIMER2->SHORTS = TIMER_SHORTS_COMPARE0_STOP_Msk;
    connect_ppi(PPI_START_ACK_TIMER, &NRF_RADIO->EVENTS_END, &NRF_TIMER2->TASKS_START);
    connect_ppi(PPI_SEND_ACK, &NRF_TIMER2->EVENTS_COMPARE[0], &NRF_RADIO->TASKS_TXEN);

    enable_interrupt(RADIO_IRQn, PRIORITY_PHY);
    enable_interrupt(TIMER0_IRQn, PRIORITY_PHY);
}

void phy_configure(const phy_settings_t *settings) {
    static const uint8_t cca_modes[] = {
        [PHY_CCA_ENERGY] = RADIO_CCACTRL_CCAMODE_EdMode,
        [PHY_CCA_CARRIER] = RADIO_CCACTRL_CCAMODE_CarrierMode,
        [PHY_CCA_CARRIER_AND_ENERGY] = RADIO_CCACTRL_CCAMODE_CarrierAndEdMode,
        [PHY_CCA_CARRIER_OR_ENERGY] = RADIO_CCACTRL_CCAMODE_CarrierOrEdMode,
    };
    NRF_RADIO->TXPOWER = (uint8_t)phy_power_level_dbm(settings->tx_power_dbm);
    int threshold = settings->cca_threshold_dbm - ENERGY_FLOOR_DBM;
    NRF_RADIO->CCACTRL = (NRF_RADIO->CCACTRL & ~(RADIO_CCACTRL_CCAMODE_Msk | RADIO_CCACTRL_CCAEDTHRES_Msk)) |
                         cca_modes[settings->cca_mode] |
                         (uint32_t)(threshold > 0 ? threshold : 0) << RADIO_CCACTRL_CCAEDTHRES_Pos;
}

void phy_sleep(void) {
    if (command != OFF) {
        stop_radio();
        count_time(false);
        command = OFF;
        awaiting_clock = false;
        NRF_TIMER2->TASKS_SHUTDOWN = 1;
        clock_release(CLOCK_FOR_RADIO);
    }
}

void phy_warm_up(void) {
    need_clock();
    stop_radio();
    finish();
}

void phy_listen(uint8_t channel) {
    if (command != LISTEN || channel != tuned_channel) {
        begin(LISTEN, channel);
    }
}

const uint8_t *phy_incoming(void) {
    return command == LISTEN && !awaiting_clock && NRF_RADIO->EVENTS_ADDRESS ? incoming + 1 : NULL;
}

void phy_transmit(const uint8_t *psdu, uint8_t length, uint8_t channel, bool assess_channel) {
    outgoing[0] = length;
    memcpy(outgoing + 1, psdu, length);
    begin(assess_channel ? ASSESS_AND_TRANSMIT : TRANSMIT, channel);
}

uint8_t *phy_acknowledge(const uint8_t *psdu, uint8_t length) {
    outgoing[0] = length;
    memcpy(outgoing + 1, psdu, length);
    prepare_transmission(0);
    set_ppi_channels(1u << PPI_SEND_ACK);
    if (NRF_TIMER2->EVENTS_COMPARE[0] && NRF_RADIO->STATE == RADIO_STATE_STATE_Disabled) {
        stop_radio();
        return NULL;
    }
    count_time(true);
    command = ACKNOWLEDGE;
    return outgoing + 1;
}

void phy_measure_energy(uint8_t channel, uint32_t duration_us) {
    NRF_RADIO->EDCNT = duration_us > PHY_CCA_US ? duration_us / PHY_CCA_US - 1 : 0;
    begin(MEASURE, channel);
}

void phy_stop_timer(void) {
    if (timer_is_running) {
        timer_is_running = false;
        NRF_TIMER0->TASKS_SHUTDOWN = 1; /* erratum 78: a timer that is only stopped still draws current */
        NRF_TIMER0->EVENTS_COMPARE[0] = 0;
    }
}

void phy_start_timer(uint32_t delay_us) {
    phy_stop_timer();
    timer_is_running = true;
    NRF_TIMER0->TASKS_CLEAR = 1;
    NRF_TIMER0->CC[0] = delay_us ? delay_us : 1;
    NRF_TIMER0->TASKS_START = 1;
}

void TIMER0_IRQHandler(void) {
    if (take_event(&NRF_TIMER0->EVENTS_COMPARE[0])) {
        timer_is_running = false;
        NRF_TIMER0->TASKS_SHUTDOWN = 1;
        phy_on_timer();
    }
}
