/* What the host calls. */
#include "platforms/native/native.h"

static void send_prepared_frame(void) {
    on_frame_prepared();
}

const native_node_t *native_entry(void) {
    static const native_node_t node = {
        .boot = native_boot,
        .serve = native_serve,
        .type = native_type,
        .on_frame_prepared = send_prepared_frame,
        .on_received = phy_on_received,
        .on_transmitting = phy_on_transmitting,
        .on_transmitted = phy_on_transmitted,
        .on_channel_busy = phy_on_channel_busy,
        .on_energy = phy_on_energy,
        .on_timer = phy_on_timer,
        .on_alarm = phy_on_alarm,
    };
    return &node;
}
