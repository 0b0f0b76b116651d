#include <openthread/platform/radio.h>
#include <openthread/thread.h>

#include "mac/link_retry.h"
#include "openthread/libraries/hooks.h"
#include "openthread/port.h"
#include "platforms/platform.h"

static const mac_t *mac;
static otRadioState state = OT_RADIO_STATE_DISABLED;
static bool indirect_first, child_is_waiting, was_preempted;
static uint8_t transmit_psdu[OT_RADIO_FRAME_MAX_SIZE];
static otRadioFrame transmit_frame = {.mPsdu = transmit_psdu};
static mac_settings_t settings = {
    .phy = {.cca_threshold_dbm = -75}, /* IEEE 802.15.4-2006, 6.9.9 */
    .pan_id = FRAME_BROADCAST,
    .short_address = OT_RADIO_INVALID_SHORT_ADDR,
    .alternate_short_address = OT_RADIO_INVALID_SHORT_ADDR,
    .pending_for_all = true,
};

#define CHANGE(setting, value) (settings.setting = (value), mac->configure(&settings))

static frame_address_t short_address(otShortAddress address) {
    return (frame_address_t){2, address};
}

/* OpenThread hands these over least significant byte first. */
static frame_address_t extended_address(const otExtAddress *address) {
    uint64_t value = 0;
    for (unsigned index = OT_EXT_ADDRESS_SIZE; index--;) {
        value = value << 8 | address->m8[index];
    }
    return (frame_address_t){OT_EXT_ADDRESS_SIZE, value};
}

static otRadioFrame received_frame(mac_frame_t *frame) {
    /* OpenThread wants the end of the delimiter: one length byte and the PSDU before the frame's end. */
    uint32_t since_delimiter_us = (frame->length + 1u) * OT_RADIO_SYMBOLS_PER_OCTET * PHY_SYMBOL_US;
    return (otRadioFrame){
        .mPsdu = frame->psdu,
        .mLength = frame->length,
        .mChannel = frame->channel,
        .mInfo.mRxInfo = {.mTimestamp = frame->end_us - since_delimiter_us,
                          .mRssi = frame->rssi_dbm,
                          .mLqi = frame->lqi,
                          .mAckedWithFramePending = frame->acked_with_pending},
    };
}

static void end_transmission(otInstance *instance, otRadioFrame *ack, otError error) {
    state = OT_RADIO_STATE_RECEIVE;
    child_is_waiting = false;
    otPlatRadioTxDone(instance, &transmit_frame, ack, error);
}

static void finish_transmission(otInstance *instance, const mac_outcome_t *outcome) {
    otError error = outcome->status == MAC_SENT     ? OT_ERROR_NONE
                    : outcome->status == MAC_NO_ACK ? OT_ERROR_NO_ACK
                                                    : OT_ERROR_CHANNEL_ACCESS_FAILURE;
    otRadioFrame ack;
    if (outcome->ack) {
        ack = received_frame(outcome->ack);
    }
    end_transmission(instance, outcome->ack ? &ack : NULL, error);
}

void port_radio_init(const mac_t *chosen_mac) {
    mac = chosen_mac;
    mac->init();
    mac->configure(&settings);
    link_retry_init(mac);
}

void port_radio_configure(const phy_settings_t *phy, bool puts_indirect_first) {
    indirect_first = puts_indirect_first;
    CHANGE(phy, *phy);
}

void port_radio_service(otInstance *instance) {
    mac_outcome_t outcome = mac->take_outcome();
    if (outcome.status == MAC_SCANNED) {
        otPlatRadioEnergyScanDone(instance, outcome.energy_dbm);
    } else if (outcome.status != MAC_NOTHING_YET && link_retry_is_done(outcome.status)) {
        finish_transmission(instance, &outcome);
    }
    for (mac_frame_t *frame; (frame = mac->oldest_frame()); mac->drop_oldest_frame()) {
        otRadioFrame received = received_frame(frame);
        otPlatRadioReceiveDone(instance, &received, OT_ERROR_NONE);
        child_is_waiting |= frame->acked_with_pending && state == OT_RADIO_STATE_TRANSMIT;
    }
    if (child_is_waiting && indirect_first && link_retry_preempt()) {
        was_preempted = true;
        end_transmission(instance, NULL, OT_ERROR_ABORT);
        was_preempted = false;
    }
}

bool port_frame_was_preempted(void) {
    return was_preempted;
}

otRadioCaps otPlatRadioGetCaps(otInstance *) {
    return OT_RADIO_CAPS_ACK_TIMEOUT | OT_RADIO_CAPS_CSMA_BACKOFF | OT_RADIO_CAPS_TRANSMIT_RETRIES |
           OT_RADIO_CAPS_SLEEP_TO_TX | OT_RADIO_CAPS_ENERGY_SCAN | OT_RADIO_CAPS_ALT_SHORT_ADDR;
}

otRadioState otPlatRadioGetState(otInstance *) {
    return state;
}

bool otPlatRadioIsEnabled(otInstance *) {
    return state != OT_RADIO_STATE_DISABLED;
}

otError otPlatRadioEnable(otInstance *) {
    if (state == OT_RADIO_STATE_DISABLED) {
        state = OT_RADIO_STATE_SLEEP;
    }
    return OT_ERROR_NONE;
}

otError otPlatRadioDisable(otInstance *) {
    if (state != OT_RADIO_STATE_SLEEP && state != OT_RADIO_STATE_DISABLED) {
        return OT_ERROR_INVALID_STATE;
    }
    state = OT_RADIO_STATE_DISABLED;
    return OT_ERROR_NONE;
}

otError otPlatRadioSleep(otInstance *) {
    if (state == OT_RADIO_STATE_DISABLED || state == OT_RADIO_STATE_TRANSMIT) {
        return state == OT_RADIO_STATE_TRANSMIT ? OT_ERROR_BUSY : OT_ERROR_INVALID_STATE;
    }
    state = OT_RADIO_STATE_SLEEP;
    mac->sleep();
    return OT_ERROR_NONE;
}

otError otPlatRadioReceive(otInstance *, uint8_t channel) {
    if (state == OT_RADIO_STATE_DISABLED || state == OT_RADIO_STATE_TRANSMIT) {
        return OT_ERROR_INVALID_STATE;
    }
    state = OT_RADIO_STATE_RECEIVE;
    mac->listen(channel);
    return OT_ERROR_NONE;
}

otRadioFrame *otPlatRadioGetTransmitBuffer(otInstance *) {
    return &transmit_frame;
}

otError otPlatRadioTransmit(otInstance *instance, otRadioFrame *frame) {
    if (state == OT_RADIO_STATE_DISABLED || state == OT_RADIO_STATE_TRANSMIT) {
        return OT_ERROR_INVALID_STATE;
    }
    state = OT_RADIO_STATE_TRANSMIT;
    mac_attempt_t attempt = {
        .psdu = frame->mPsdu,
        .length = (uint8_t)frame->mLength,
        .channel = frame->mChannel,
        .uses_csma = frame->mInfo.mTxInfo.mCsmaCaEnabled,
        .max_backoffs = frame->mInfo.mTxInfo.mMaxCsmaBackoffs,
        .listens_while_waiting = otThreadGetLinkMode(instance).mRxOnWhenIdle,
    };
    link_retry_send(&attempt, frame->mInfo.mTxInfo.mMaxFrameRetries);
    otPlatRadioTxStarted(instance, frame);
    return OT_ERROR_NONE;
}

otError otPlatRadioEnergyScan(otInstance *, uint8_t channel, uint16_t duration_ms) {
    mac->scan(channel, duration_ms * 1000u);
    return OT_ERROR_NONE;
}

/* The PHY has no instant reading; OpenThread takes this answer, and scans when it wants energy. */
int8_t otPlatRadioGetRssi(otInstance *) {
    return OT_RADIO_RSSI_INVALID;
}

int8_t otPlatRadioGetReceiveSensitivity(otInstance *) {
    return PHY_SENSITIVITY_DBM;
}

void otPlatRadioGetIeeeEui64(otInstance *, uint8_t *eui64) {
    uint64_t id = platform_device_id();
    for (unsigned index = OT_EXT_ADDRESS_SIZE; index--; id >>= 8) {
        eui64[index] = (uint8_t)id;
    }
}

void otPlatRadioSetPanId(otInstance *, otPanId pan_id) {
    CHANGE(pan_id, pan_id);
}

void otPlatRadioSetExtendedAddress(otInstance *, const otExtAddress *address) {
    CHANGE(extended_address, extended_address(address).value);
}

void otPlatRadioSetShortAddress(otInstance *, otShortAddress address) {
    CHANGE(short_address, address);
}

void otPlatRadioSetAlternateShortAddress(otInstance *, otShortAddress address) {
    CHANGE(alternate_short_address, address);
}

bool otPlatRadioGetPromiscuous(otInstance *) {
    return settings.promiscuous;
}

void otPlatRadioSetPromiscuous(otInstance *, bool enabled) {
    CHANGE(promiscuous, enabled);
}

otError otPlatRadioGetTransmitPower(otInstance *, int8_t *power_dbm) {
    *power_dbm = settings.phy.tx_power_dbm;
    return OT_ERROR_NONE;
}

otError otPlatRadioSetTransmitPower(otInstance *, int8_t power_dbm) {
    CHANGE(phy.tx_power_dbm, power_dbm);
    return OT_ERROR_NONE;
}

otError otPlatRadioGetCcaEnergyDetectThreshold(otInstance *, int8_t *threshold_dbm) {
    *threshold_dbm = settings.phy.cca_threshold_dbm;
    return OT_ERROR_NONE;
}

otError otPlatRadioSetCcaEnergyDetectThreshold(otInstance *, int8_t threshold_dbm) {
    CHANGE(phy.cca_threshold_dbm, threshold_dbm);
    return OT_ERROR_NONE;
}

void otPlatRadioEnableSrcMatch(otInstance *, bool enabled) {
    CHANGE(pending_for_all, !enabled);
}

otError otPlatRadioAddSrcMatchShortEntry(otInstance *, otShortAddress address) {
    return mac->add_pending(short_address(address)) ? OT_ERROR_NONE : OT_ERROR_NO_BUFS;
}

otError otPlatRadioAddSrcMatchExtEntry(otInstance *, const otExtAddress *address) {
    return mac->add_pending(extended_address(address)) ? OT_ERROR_NONE : OT_ERROR_NO_BUFS;
}

otError otPlatRadioClearSrcMatchShortEntry(otInstance *, otShortAddress address) {
    return mac->remove_pending(short_address(address)) ? OT_ERROR_NONE : OT_ERROR_NO_ADDRESS;
}

otError otPlatRadioClearSrcMatchExtEntry(otInstance *, const otExtAddress *address) {
    return mac->remove_pending(extended_address(address)) ? OT_ERROR_NONE : OT_ERROR_NO_ADDRESS;
}

void otPlatRadioClearSrcMatchShortEntries(otInstance *) {
    mac->clear_pending(sizeof(otShortAddress));
}

void otPlatRadioClearSrcMatchExtEntries(otInstance *) {
    mac->clear_pending(OT_EXT_ADDRESS_SIZE);
}
