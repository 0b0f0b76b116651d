/* An IEEE 802.15.4 radio, below the MAC.
 *
 * Each command ends the one before it. The callbacks come from interrupts that do not pre-empt one another;
 * from any other context, hold platform_lock(). After a callback other than the timer's, the radio does
 * nothing until its next command. Lengths include the FCS, which the radio fills in and checks.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PHY_MAX_PSDU_BYTES 127
#define PHY_SENSITIVITY_DBM (-100) /* nRF52840 product specification */
#define PHY_HAS_CHANNEL(channel) ((channel) >= 11 && (channel) <= 26)

/* IEEE 802.15.4-2015, 10.2.8 and table 11-1 */
#define PHY_SYMBOL_US 16
#define PHY_CCA_US (8 * PHY_SYMBOL_US)
#define PHY_TURNAROUND_US (12 * PHY_SYMBOL_US)

typedef enum {
    PHY_CCA_ENERGY,
    PHY_CCA_CARRIER,
    PHY_CCA_CARRIER_AND_ENERGY,
    PHY_CCA_CARRIER_OR_ENERGY,
} phy_cca_mode_t;

typedef struct {
    int8_t tx_power_dbm;
    phy_cca_mode_t cca_mode;
    int8_t cca_threshold_dbm;
} phy_settings_t;

/* The nRF52840's nearest TXPOWER that is not above the wanted power, or its lowest. */
static inline int8_t phy_power_level_dbm(int8_t wanted_dbm) {
    static const int8_t levels_dbm[] = {8, 7, 6, 5, 4, 3, 2, 0, -4, -8, -12, -16, -20, -40};
    unsigned level = 0;
    while (level < sizeof levels_dbm - 1 && levels_dbm[level] > wanted_dbm) {
        level++;
    }
    return levels_dbm[level];
}

void phy_init(void);
void phy_configure(const phy_settings_t *settings);
void phy_sleep(void);

/* Does not disturb a radio that already listens there. */
void phy_listen(uint8_t channel);
/* The frame that is coming in, or NULL. Bytes of its header that have not yet come are 0xFF. */
const uint8_t *phy_incoming(void);
void phy_on_received(const uint8_t *psdu, uint8_t length, int8_t rssi_dbm, uint8_t lqi);

void phy_transmit(const uint8_t *psdu, uint8_t length, uint8_t channel, bool assess_channel);
/* From phy_on_received: sends one turnaround time after that frame's end. False if it is too late. */
bool phy_acknowledge(const uint8_t *psdu, uint8_t length);
void phy_on_transmitted(void);
void phy_on_channel_busy(void);

void phy_measure_energy(uint8_t channel, uint32_t duration_us);
void phy_on_energy(int8_t peak_dbm);

void phy_start_timer(uint32_t delay_us);
void phy_stop_timer(void);
void phy_on_timer(void);
