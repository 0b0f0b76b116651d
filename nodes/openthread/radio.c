#include <openthread/platform/radio.h>
#include <openthread/thread.h>
#include <string.h>

#include "mac/link_retry.h"
#include "mac/probing.h"
#include "openthread/csl_rescue.h"
#include "openthread/libraries/hooks.h"
#include "openthread/port.h"
#include "platforms/platform.h"
#include "trace/activity.h"

/* As Nordic's SDK declares it for this chip, in tens of microseconds. Ours stamps and sends a frame within
 * a tick of the sleep clock each, and rounds its phase by up to 80 us. */
#define CSL_UNCERTAINTY 12

static const mac_t *mac;
static uint8_t csl_accuracy_ppm = 40; /* IEEE 802.15.4's limit for the radio's own crystal */
static otRadioState state = OT_RADIO_STATE_DISABLED;
static bool indirect_first, child_is_waiting, was_preempted;
static uint8_t transmit_psdu[OT_RADIO_FRAME_MAX_SIZE];
static otRadioFrame transmit_frame = {.mPsdu = transmit_psdu};
static frame_security_t *security; /* of that frame, if the MAC is to seal it */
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

/* For CSL and link metrics, it hands them over the other way round. */
static frame_address_t neighbours_address(const otExtAddress *address) {
    return (frame_address_t){OT_EXT_ADDRESS_SIZE, __builtin_bswap64(extended_address(address).value)};
}

/* OpenThread gives the lower half of a time near the present. */
static uint64_t whole_time_us(uint32_t at_us) {
    uint64_t now_us = platform_now_us();
    int64_t whole_us = (int64_t)now_us + (int32_t)(at_us - (uint32_t)now_us);
    return whole_us > 0 ? (uint64_t)whole_us : 0;
}

static otRadioFrame received_frame(mac_frame_t *frame) {
    /* OpenThread wants the end of the delimiter: one length byte and the PSDU before the frame's end. */
    uint32_t since_delimiter_us = (frame->length + 1u) * PHY_BYTE_US;
    return (otRadioFrame){
        .mPsdu = frame->psdu,
        .mLength = frame->length,
        .mChannel = frame->channel,
        .mInfo.mRxInfo = {.mTimestamp = frame->end_us - since_delimiter_us,
                          .mRssi = frame->rssi_dbm,
                          .mLqi = frame->lqi,
                          .mAckedWithFramePending = frame->acked_with_pending,
                          .mAckedWithSecEnhAck = frame->ack_key_index != 0,
                          .mAckKeyId = frame->ack_key_index,
                          .mAckFrameCounter = frame->ack_counter},
    };
}

static void end_transmission(otInstance *instance, otRadioFrame *ack, otError error) {
    state = OT_RADIO_STATE_RECEIVE;
    child_is_waiting = false;
    transmit_frame.mInfo.mTxInfo.mIsHeaderUpdated |= security && security->key_index;
#if !OPENTHREAD_RADIO
    csl_rescue_note_sent(instance, &transmit_frame);
#endif
    otPlatRadioTxDone(instance, &transmit_frame, ack, error);
    CORE_NOTE(RADIO_SERVED);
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

void port_radio_declare_accuracy(uint8_t ppm) {
    csl_accuracy_ppm = ppm;
}

void port_radio_service(otInstance *instance) {
    mac_outcome_t outcome = mac->take_outcome();
    if (outcome.status == MAC_SCANNED) {
        otPlatRadioEnergyScanDone(instance, outcome.energy_dbm);
    } else if (outcome.status != MAC_NOTHING_YET && link_retry_is_done(outcome.status)) {
        finish_transmission(instance, &outcome);
    } else if (outcome.status == MAC_NO_ACK) {
        transmit_frame.mInfo.mTxInfo.mIsARetx = true; /* so that a poll follows a stale CSL phase */
    }
    for (mac_frame_t *frame; (frame = mac->oldest_frame()); mac->drop_oldest_frame()) {
        otRadioFrame received = received_frame(frame);
#if !OPENTHREAD_RADIO
        csl_rescue_note_received(&received);
#endif
        otPlatRadioReceiveDone(instance, &received, OT_ERROR_NONE);
        CORE_NOTE(RADIO_SERVED);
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

void port_cipher_begins(void) {
    CORE_NOTE(CIPHER_BEGINS);
}

void port_cipher_ends(void) {
    CORE_NOTE(WORK_ENDS);
}

otRadioCaps otPlatRadioGetCaps(otInstance *) {
    return OT_RADIO_CAPS_ACK_TIMEOUT | OT_RADIO_CAPS_CSMA_BACKOFF | OT_RADIO_CAPS_TRANSMIT_RETRIES |
           OT_RADIO_CAPS_SLEEP_TO_TX | OT_RADIO_CAPS_ENERGY_SCAN | OT_RADIO_CAPS_ALT_SHORT_ADDR |
           OT_RADIO_CAPS_TRANSMIT_SEC | OT_RADIO_CAPS_TRANSMIT_TIMING | OT_RADIO_CAPS_RECEIVE_TIMING;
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

otError otPlatRadioReceiveAt(otInstance *, uint8_t channel, uint32_t start_us, uint32_t duration_us) {
    if (state == OT_RADIO_STATE_DISABLED) {
        return OT_ERROR_FAILED;
    }
    mac->listen_at(channel, whole_time_us(start_us), duration_us);
    return OT_ERROR_NONE;
}

static bool listens_when_idle([[maybe_unused]] otInstance *instance) {
#if OPENTHREAD_RADIO
    return true;
#else
    return otThreadGetLinkMode(instance).mRxOnWhenIdle;
#endif
}

otRadioFrame *otPlatRadioGetTransmitBuffer(otInstance *) {
    return &transmit_frame;
}

otError otPlatRadioTransmit(otInstance *instance, otRadioFrame *frame) {
    if (state == OT_RADIO_STATE_DISABLED || state == OT_RADIO_STATE_TRANSMIT) {
        return OT_ERROR_INVALID_STATE;
    }
    state = OT_RADIO_STATE_TRANSMIT;
    const typeof(frame->mInfo.mTxInfo) *info = &frame->mInfo.mTxInfo;
    security = info->mIsSecurityProcessed ? NULL : frame_security(frame->mPsdu, (uint8_t)frame->mLength);
    if (security && !info->mIsHeaderUpdated) {
        security->key_index = 0;
    }
    bool is_timed = info->mTxDelay || info->mTxDelayBaseTime;
    mac_attempt_t attempt = {
        .psdu = frame->mPsdu,
        .length = (uint8_t)frame->mLength,
        .channel = frame->mChannel,
        .uses_csma = info->mCsmaCaEnabled,
        .max_backoffs = info->mMaxCsmaBackoffs,
        .listens_while_waiting = listens_when_idle(instance),
        .needs_sealing = security != NULL,
        .was_sent_before = info->mIsARetx,
        .is_timed = is_timed,
        .delimiter_end_us = is_timed ? whole_time_us(info->mTxDelayBaseTime + info->mTxDelay) : 0,
    };
    link_retry_send(&attempt, is_timed ? 0 : info->mMaxFrameRetries);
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

void otPlatRadioSetMacKey(otInstance *, uint8_t, uint8_t key_index, const otMacKeyMaterial *previous,
                          const otMacKeyMaterial *current, const otMacKeyMaterial *next, otRadioKeyType) {
    aes_block_t *keys = settings.security.keys;
    memcpy(&keys[SECURITY_PREVIOUS_KEY], &previous->mKeyMaterial.mKey, sizeof *keys);
    memcpy(&keys[SECURITY_CURRENT_KEY], &current->mKeyMaterial.mKey, sizeof *keys);
    memcpy(&keys[SECURITY_NEXT_KEY], &next->mKeyMaterial.mKey, sizeof *keys);
    CHANGE(security.key_index, key_index);
}

/* The MAC's counter does not go back. OpenThread learns from each frame where it stands. */
void otPlatRadioSetMacFrameCounter(otInstance *, uint32_t counter) {
    CHANGE(security.least_counter, counter);
}

void otPlatRadioSetMacFrameCounterIfLarger(otInstance *, uint32_t counter) {
    CHANGE(security.least_counter, counter);
}

otError otPlatRadioEnableCsl(otInstance *, uint32_t period, otShortAddress parent,
                             const otExtAddress *parents_extended) {
    csl_settings_t csl = {0};
    if (period) {
        csl = (csl_settings_t){(uint16_t)period, parent, neighbours_address(parents_extended).value};
    }
    CHANGE(csl, csl);
    return OT_ERROR_NONE;
}

void otPlatRadioUpdateCslSampleTime(otInstance *, uint32_t at_us) {
    csl_set_sample_time(at_us);
}

uint8_t otPlatRadioGetCslAccuracy(otInstance *) {
    return csl_accuracy_ppm;
}

uint8_t otPlatRadioGetCslUncertainty(otInstance *) {
    return CSL_UNCERTAINTY;
}

otError otPlatRadioConfigureEnhAckProbing(otInstance *, otLinkMetrics wanted, otShortAddress asker,
                                          const otExtAddress *askers_extended) {
    uint8_t metrics = (wanted.mLqi ? PROBING_LQI : 0) | (wanted.mLinkMargin ? PROBING_MARGIN : 0) |
                      (wanted.mRssi ? PROBING_RSSI : 0);
    if (!mac->set_probing(neighbours_address(askers_extended), metrics)) {
        return metrics ? OT_ERROR_NO_BUFS : OT_ERROR_NOT_FOUND;
    }
    if (!mac->set_probing(short_address(asker), metrics) && metrics) {
        mac->set_probing(neighbours_address(askers_extended), 0);
        return OT_ERROR_NO_BUFS;
    }
    return OT_ERROR_NONE;
}
