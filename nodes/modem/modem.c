/* A native node that is a board's radio on the simulated channel. nodes/mac/remote_mac.c is the other end. */
#include <string.h>

#include "console/console.h"
#include "console/records.h"
#include "mac/mac.h"
#include "platforms/platform.h"

static const mac_t *const mac = &local_mac;
static uint8_t psdu[PHY_MAX_PSDU_BYTES], token;
static bool is_busy;

static void set_state(const radio_state_t *state, size_t pending_count) {
    mac->configure(&(mac_settings_t){
        .phy = {state->tx_power_dbm, state->cca_mode, state->cca_threshold_dbm},
        .pan_id = state->pan_id,
        .short_address = state->short_address,
        .alternate_short_address = state->alternate_short_address,
        .extended_address = state->extended_address,
        .promiscuous = state->promiscuous,
        .pending_for_all = state->pending_for_all,
    });
    mac->clear_pending(2);
    mac->clear_pending(8);
    for (const pending_address_t *address = (const void *)(state + 1); pending_count--; address++) {
        mac->add_pending((frame_address_t){address->size, address->value});
    }
    if (!is_busy && state->is_listening && PHY_HAS_CHANNEL(state->channel)) {
        mac->listen(state->channel);
    } else if (!is_busy) {
        mac->sleep();
    }
}

/* A request that comes while it is busy is dropped, and the board gives up on it. */
uint8_t console_on_command(uint8_t kind, const void *body, size_t size) {
    const radio_send_t *send = body;
    const radio_scan_t *scan = body;
    if (kind == KIND_RADIO_STATE && size >= sizeof(radio_state_t)) {
        set_state(body, (size - sizeof(radio_state_t)) / sizeof(pending_address_t));
    } else if (kind == KIND_RADIO_SEND && size - sizeof *send <= sizeof psdu &&
               size >= sizeof *send + FRAME_ACK_BYTES && PHY_HAS_CHANNEL(send->channel) && !is_busy) {
        is_busy = true;
        token = send->token;
        memcpy(psdu, send + 1, size - sizeof *send);
        mac->send(&(mac_attempt_t){psdu, (uint8_t)(size - sizeof *send), send->channel, send->uses_csma,
                                   send->max_backoffs, send->listens_while_waiting});
    } else if (kind == KIND_RADIO_SCAN && size == sizeof *scan && PHY_HAS_CHANNEL(scan->channel) &&
               !is_busy) {
        is_busy = true;
        token = scan->token;
        mac->scan(scan->channel, scan->duration_us);
    }
    return COMMAND_DONE;
}

void console_on_line(char *) {}

void node_start(void) {
    mac->init();
}

void node_service(void) {
    console_service();
    mac_outcome_t outcome = mac->take_outcome();
    if (outcome.status != MAC_NOTHING_YET) {
        const mac_frame_t *ack = outcome.ack ? outcome.ack : &(mac_frame_t){.rssi_dbm = outcome.energy_dbm};
        radio_outcome_t head = {token, (uint8_t)outcome.status, ack->rssi_dbm, ack->lqi};
        records_send_alone(KIND_RADIO_OUTCOME, &head, sizeof head, ack->psdu, ack->length);
        is_busy = false;
    }
    for (const mac_frame_t *frame; (frame = mac->oldest_frame()); mac->drop_oldest_frame()) {
        radio_received_t head = {frame->channel, frame->rssi_dbm, frame->lqi, frame->acked_with_pending};
        records_send_alone(KIND_RADIO_RECEIVED, &head, sizeof head, frame->psdu, frame->length);
    }
}
