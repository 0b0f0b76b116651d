/* The radio is the host's: emulators/native/phy.cc. */
#include "platforms/phy.h"

#include "platforms/native/native.h"

void phy_init(void) {}

void phy_configure(const phy_settings_t *settings) {
    host->calls->configure(settings);
}

void phy_sleep(void) {
    host->calls->sleep();
}

void phy_warm_up(void) {
    host->calls->warm_up();
}

void phy_listen(uint8_t channel) {
    host->calls->listen(channel);
}

const uint8_t *phy_incoming(void) {
    return host->calls->incoming();
}

void phy_transmit(const uint8_t *psdu, uint8_t length, uint8_t channel, bool assess_channel) {
    host->calls->transmit(psdu, length, channel, assess_channel);
}

uint8_t *phy_acknowledge(const uint8_t *psdu, uint8_t length) {
    return host->calls->acknowledge(psdu, length);
}

void phy_measure_energy(uint8_t channel, uint32_t duration_us) {
    host->calls->measure_energy(channel, duration_us);
}

void phy_start_timer(uint32_t delay_us) {
    schedule(EVENT_PHY_TIMER, host->state.now_ns + (delay_us ? delay_us : 1) * (uint64_t)1000);
}

void phy_set_alarm(uint64_t at_us) {
    schedule(EVENT_PHY_ALARM, not_before_now(host->calls->air_ns(at_us)));
}

void phy_stop_timer(void) {
    schedule(EVENT_PHY_TIMER, NATIVE_NEVER_NS);
}
