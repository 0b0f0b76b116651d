/* Unslotted CSMA-CA, acknowledgements and filtering, on the PHY. Clauses are of IEEE 802.15.4-2006. */
#include <string.h>

#include "mac/ack.h"
#include "mac/frame_loss.h"
#include "mac/mac.h"
#include "mac/outgoing.h"
#include "mac/pending.h"
#include "mac/probing.h"
#include "mac/window.h"
#include "platforms/platform.h"
#include "support/prng.h"
#include "trace/activity.h"

/* Tables 85 and 86 */
#define BACKOFF_PERIOD_US (20 * PHY_SYMBOL_US)
#define ACK_WAIT_US (54 * PHY_SYMBOL_US)
#define SHORT_SPACING_US (12 * PHY_SYMBOL_US)
#define LONG_SPACING_US (40 * PHY_SYMBOL_US)
#define MAX_SHORT_FRAME_BYTES 18
#define MIN_BACKOFF_EXPONENT 3
#define MAX_BACKOFF_EXPONENT 5

#define QUEUE_FRAMES 8u
#define LATEST_US (2 * PHY_ALARM_STEP_US) /* for a timed frame */

static enum { IDLE, DEFERRED_SEND, DEFERRED_SCAN, BACKING_OFF, SENDING, AWAITING_ACK, SCANNING } state;
static bool acknowledging;
static bool listening;
static uint8_t channel, heard_channel;
static mac_settings_t settings;
static prng_t prng;

static mac_attempt_t attempt;
static uint8_t backoffs;
static bool may_await_longer;
static uint64_t spacing_ends_us;
static uint32_t scan_us;
static mac_outcome_t outcome;
static mac_frame_t ack;

static mac_frame_t queue[QUEUE_FRAMES];
static volatile unsigned queued, dropped;

/* Puts the radio where it waits, unless it has something to finish first. */
static void rest(void) {
    if (acknowledging || state == SENDING || state == SCANNING) {
        return;
    }
    if (listening || state == AWAITING_ACK) {
        phy_listen(heard_channel = channel);
    } else if (window_state() == WINDOW_OPEN) {
        phy_listen(heard_channel = window_channel());
        RADIO_NOTE(WINDOW_OPENS);
    } else if (window_state() == WINDOW_WARMING_UP) {
        phy_warm_up();
        RADIO_NOTE(WINDOW_OPENS);
    } else {
        phy_sleep();
        RADIO_NOTE(RADIO_SLEEPS);
    }
}

static void finish(mac_outcome_t result) {
    outcome = result;
    state = IDLE;
    listening = true;
    rest();
    if (attempt.listens_while_waiting) {
        RADIO_NOTE(ATTEMPT_ENDS);
    } else {
        RADIO_NOTE(ATTEMPT_ENDS_AWAKE);
    }
    platform_request_service();
}

/* 7.5.1.3: a node's frames keep a distance, counted from the ACK if there is one. */
static void start_spacing(void) {
    bool is_long = attempt.length > MAX_SHORT_FRAME_BYTES;
    spacing_ends_us = platform_now_us() + (is_long ? LONG_SPACING_US : SHORT_SPACING_US);
}

/* 7.5.1.4 */
static void back_off(uint32_t at_least_us) {
    unsigned exponent = MIN_BACKOFF_EXPONENT + backoffs;
    exponent = exponent < MAX_BACKOFF_EXPONENT ? exponent : MAX_BACKOFF_EXPONENT;
    uint32_t delay_us = attempt.uses_csma ? prng_below(&prng, 1u << exponent) * BACKOFF_PERIOD_US : 0;
    state = BACKING_OFF;
    phy_start_timer(delay_us > at_least_us ? delay_us : at_least_us);
}

static uint32_t until_header_us(void) {
    return PHY_RAMP_UP_US + (attempt.uses_csma ? PHY_CCA_US + PHY_RX_TO_TX_US : 0) + PHY_HEADER_US;
}

static void await_time(void) {
    uint64_t soonest_us = platform_now_us() + until_header_us() - PHY_BYTE_US;
    int64_t delay_us = (int64_t)(attempt.delimiter_end_us - soonest_us);
    if (delay_us < -LATEST_US) {
        finish((mac_outcome_t){.status = MAC_CHANNEL_BUSY});
    } else {
        state = BACKING_OFF;
        phy_start_timer(delay_us > 0 ? (uint32_t)delay_us : 0);
    }
}

static void start_deferred(void) {
    if (acknowledging) {
        return;
    }
    if (state == DEFERRED_SEND && attempt.is_timed) {
        await_time();
    } else if (state == DEFERRED_SEND) {
        uint64_t soonest_us = platform_now_us() + (attempt.uses_csma ? PHY_CCA_US : 0);
        back_off(spacing_ends_us > soonest_us ? (uint32_t)(spacing_ends_us - soonest_us) : 0);
    } else if (state == DEFERRED_SCAN) {
        state = SCANNING;
        phy_measure_energy(channel, scan_us);
    }
    rest();
}

void phy_on_channel_busy(void) {
    if (attempt.is_timed || backoffs++ == attempt.max_backoffs) {
        finish((mac_outcome_t){.status = MAC_CHANNEL_BUSY});
    } else {
        back_off(0);
        rest();
    }
}

static bool is_my_address(frame_address_t address) {
    if (address.size == 8) {
        return address.value == settings.extended_address;
    }
    return address.size == 2 && address.value < 0xFFFE && /* from there on they mean "none" and "all" */
           (address.value == settings.short_address || address.value == settings.alternate_short_address);
}

/* 7.5.6.2 */
static bool passes_filter(const frame_header_t *header) {
    bool is_broadcast = header->destination.size == 2 && header->destination.value == FRAME_BROADCAST;
    bool is_my_pan = header->destination_pan == settings.pan_id || header->destination_pan == FRAME_BROADCAST;
    bool is_addressed = header->type == FRAME_DATA || header->type == FRAME_COMMAND;
    return header->type == FRAME_BEACON ||
           (is_addressed && is_my_pan && (is_broadcast || is_my_address(header->destination)));
}

/* The PHY shows what has not arrived yet as 0xFF. */
static bool may_be_incomplete(frame_address_t address) {
    return address.size && address.value >> 8 * (address.size - 1) == 0xFF;
}

/* A frame for someone else is left to the CCA, as Nordic's driver leaves it. */
static bool may_be_receiving_mine(void) {
    const uint8_t *psdu = phy_incoming();
    frame_header_t header;
    return psdu && frame_parse(psdu, PHY_MAX_PSDU_BYTES, &header) &&
           (passes_filter(&header) || may_be_incomplete(header.destination));
}

void phy_on_alarm(void) {
    window_advance(may_be_receiving_mine());
    rest();
}

void phy_on_timer(void) {
    if (state == AWAITING_ACK && may_await_longer && phy_incoming()) {
        may_await_longer = false; /* an enhanced ACK need only have begun by now */
        phy_start_timer(ACK_MOST_BYTES * PHY_BYTE_US);
    } else if (state == AWAITING_ACK) {
        finish((mac_outcome_t){.status = MAC_NO_ACK});
    } else if (attempt.uses_csma && (acknowledging || may_be_receiving_mine())) {
        phy_on_channel_busy(); /* a CCA would destroy the frame that is coming in */
    } else if (acknowledging) {
        state = DEFERRED_SEND;
    } else {
        state = SENDING;
        phy_transmit(outgoing_psdu(), attempt.length, channel, attempt.uses_csma);
    }
}

void phy_on_transmitting(uint8_t *psdu) {
    outgoing_finish(psdu, until_header_us());
}

void phy_on_transmitted(void) {
    if (acknowledging) {
        acknowledging = false;
        start_deferred();
        return;
    }
    outgoing_note_sent();
    if (frame_wants_ack(attempt.psdu)) {
        state = AWAITING_ACK;
        may_await_longer = frame_is_2015(attempt.psdu);
        rest();
        phy_start_timer(ACK_WAIT_US);
    } else {
        start_spacing();
        finish((mac_outcome_t){.status = MAC_SENT});
    }
}

void phy_on_energy(int8_t peak_dbm) {
    finish((mac_outcome_t){.status = MAC_SCANNED, .energy_dbm = peak_dbm});
}

/* Thread lets any frame from a child serve as a poll. */
static void acknowledge(mac_frame_t *frame, const uint8_t *psdu, const frame_header_t *header) {
    bool pending =
        (settings.pending_for_all && header->type == FRAME_COMMAND) || pending_holds(header->source);
    acknowledging = ack_send(frame, psdu, header, pending);
    if (window_state() == WINDOW_OPEN) {
        window_shut();
    }
}

static void describe(mac_frame_t *frame, uint8_t length, int8_t rssi_dbm, uint8_t lqi) {
    frame->length = length;
    frame->channel = heard_channel;
    frame->rssi_dbm = rssi_dbm;
    frame->lqi = lqi;
    frame->acked_with_pending = false;
    frame->ack_key_index = 0;
    frame->end_us = platform_now_us() - PHY_RX_DELAY_US;
}

static bool is_awaited_ack(const frame_header_t *header) {
    return state == AWAITING_ACK && header->type == FRAME_ACK &&
           header->sequence == frame_sequence(attempt.psdu) &&
           (!header->destination.size || is_my_address(header->destination));
}

/* An ACK names no sender. */
static bool is_lost(const frame_header_t *header) {
    frame_header_t sent;
    if (header->type != FRAME_ACK) {
        return passes_filter(header) && frame_loss_strikes(header->source);
    }
    return state == AWAITING_ACK && frame_parse(attempt.psdu, attempt.length, &sent) &&
           frame_loss_strikes(sent.destination);
}

void phy_on_received(const uint8_t *psdu, uint8_t length, int8_t rssi_dbm, uint8_t lqi) {
    frame_header_t header;
    bool parsed = frame_parse(psdu, length, &header) && !(frame_loss_is_used && is_lost(&header));
    if (parsed && is_awaited_ack(&header)) {
        phy_stop_timer();
        describe(&ack, length, rssi_dbm, lqi);
        memcpy(ack.psdu, psdu, length);
        start_spacing();
        finish((mac_outcome_t){.status = MAC_SENT, .ack = &ack});
        return;
    }
    bool accepted = parsed && passes_filter(&header);
    /* A frame that finds no room gets no ACK, so its sender tries again. */
    if ((accepted || settings.promiscuous) && queued - dropped < QUEUE_FRAMES) {
        mac_frame_t *frame = &queue[queued % QUEUE_FRAMES];
        describe(frame, length, rssi_dbm, lqi);
        if (accepted && header.wants_ack && is_my_address(header.destination)) {
            acknowledge(frame, psdu, &header);
        }
        memcpy(frame->psdu, psdu, length);
        queued++;
        platform_request_service();
    }
    rest();
}

static void init(void) {
    platform_random((uint8_t *)&prng, sizeof prng);
    phy_init();
}

static void configure(const mac_settings_t *new_settings) {
    uint32_t lock = platform_lock();
    settings = *new_settings;
    phy_configure(&settings.phy);
    security_configure(&settings.security, settings.extended_address);
    csl_configure(&settings.csl);
    platform_unlock(lock);
}

static void go_to_sleep(void) {
    uint32_t lock = platform_lock();
    listening = false;
    rest();
    platform_unlock(lock);
}

static void listen_on(uint8_t new_channel) {
    uint32_t lock = platform_lock();
    listening = true;
    channel = new_channel;
    rest();
    platform_unlock(lock);
}

static void listen_at(uint8_t new_channel, uint64_t start_us, uint32_t duration_us) {
    uint32_t lock = platform_lock();
    CORE_NOTE(WINDOW_PLANNED);
    window_plan(new_channel, start_us, duration_us);
    rest();
    platform_unlock(lock);
}

static void note_attempt(void) {
    static const trace_activity_changed_t notes[2][2] = {
        {{TRACE_ACTIVITY_ATTEMPT_BEGINS}, {TRACE_ACTIVITY_RETRY_BEGINS}},
        {{TRACE_ACTIVITY_POLL_BEGINS}, {TRACE_ACTIVITY_POLL_RETRY_BEGINS}},
    };
    bool is_poll = (attempt.psdu[0] & 7) == FRAME_COMMAND && frame_wants_ack(attempt.psdu);
    trace_note(TRACE_ACTIVITY_CHANGED, &notes[is_poll][attempt.is_retry || attempt.was_sent_before],
               sizeof **notes);
}

static void send_frame(const mac_attempt_t *new_attempt) {
    if (!new_attempt->is_retry) {
        outgoing_prepare(new_attempt);
    }
    uint32_t lock = platform_lock();
    attempt = *new_attempt;
    note_attempt();
    channel = attempt.channel;
    backoffs = 0;
    listening = attempt.listens_while_waiting || attempt.is_timed; /* the crystal must be running */
    state = DEFERRED_SEND;
    start_deferred();
    platform_unlock(lock);
}

static void scan(uint8_t new_channel, uint32_t duration_us) {
    uint32_t lock = platform_lock();
    channel = new_channel;
    scan_us = duration_us;
    state = DEFERRED_SCAN;
    start_deferred();
    platform_unlock(lock);
}

static mac_outcome_t take_outcome(void) {
    uint32_t lock = platform_lock();
    mac_outcome_t taken = outcome;
    outcome.status = MAC_NOTHING_YET;
    platform_unlock(lock);
    return taken;
}

static mac_frame_t *oldest_frame(void) {
    return queued == dropped ? NULL : &queue[dropped % QUEUE_FRAMES];
}

static void drop_oldest_frame(void) {
    dropped++;
}

const mac_t local_mac = {
    .init = init,
    .configure = configure,
    .sleep = go_to_sleep,
    .listen = listen_on,
    .listen_at = listen_at,
    .send = send_frame,
    .scan = scan,
    .take_outcome = take_outcome,
    .oldest_frame = oldest_frame,
    .drop_oldest_frame = drop_oldest_frame,
    .add_pending = pending_add,
    .holds_pending = pending_holds,
    .remove_pending = pending_remove,
    .clear_pending = pending_clear,
    .set_probing = probing_set,
};
