/* Between a native node's image and the host that runs it (emulators/native). Times are the air's.
 *
 * Each node has its code at an address of its own, where the processor must learn every branch anew. So the
 * host has what runs most often: the choice of the next event, and the radio. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "platforms/phy.h"

#define NATIVE_NEVER_NS INT64_MAX
#define NATIVE_FLASH_BYTES 16384

/* About what the chip needs to enter its service. It also keeps time moving under a busy node. */
#define NATIVE_SERVICE_DELAY_NS 10000

/* In their order at one time: those of the interrupts come first. */
typedef enum {
    EVENT_RADIO,
    EVENT_PHY_TIMER,
    EVENT_PHY_ALARM,
    EVENT_FRAME_PREPARED,
    EVENT_ALARM,
    EVENT_SERVICE,
    EVENTS
} event_t;

/* What both sides read and write. A boot renews it. */
typedef struct {
    uint64_t due_ns[EVENTS];
    uint64_t now_ns;
    uint64_t now_us;        /* on the sleep clock, which drifts */
    uint64_t busy_until_ns; /* when the chip would be done with its work; the service waits for that */
    bool console_is_open;
} native_state_t;

static inline void native_request_service(native_state_t *state) {
    if (state->due_ns[EVENT_SERVICE] == NATIVE_NEVER_NS) {
        state->due_ns[EVENT_SERVICE] = state->now_ns + NATIVE_SERVICE_DELAY_NS;
    }
}

/* Each acts on the node whose event is running. */
typedef struct {
    void (*note)(uint8_t kind, const void *body, size_t size);
    void (*print)(const uint8_t *bytes, size_t count);
    void (*random)(uint8_t *bytes, size_t count);
    void (*reset)(void); /* does not return */

    /* Between the air's time and the sleep clock's since the boot. */
    uint64_t (*own_us)(uint64_t air_ns);
    uint64_t (*air_ns)(uint64_t own_us);

    /* As in platforms/phy.h */
    __typeof__(phy_configure) *configure;
    __typeof__(phy_sleep) *sleep;
    __typeof__(phy_warm_up) *warm_up;
    __typeof__(phy_listen) *listen;
    __typeof__(phy_incoming) *incoming;
    __typeof__(phy_transmit) *transmit;
    __typeof__(phy_acknowledge) *acknowledge;
    __typeof__(phy_measure_energy) *measure_energy;
} native_calls_t;

typedef struct {
    native_state_t state;
    bool is_traced;
    const native_calls_t *calls;
    uint64_t device_id;
    uint8_t *flash;
} native_host_t;

typedef struct {
    void (*boot)(native_host_t *host);
    void (*serve)(void);
    void (*type)(const uint8_t *bytes, size_t count);
    void (*on_frame_prepared)(void);

    /* As in platforms/phy.h */
    __typeof__(phy_on_received) *on_received;
    __typeof__(phy_on_transmitting) *on_transmitting;
    __typeof__(phy_on_transmitted) *on_transmitted;
    __typeof__(phy_on_channel_busy) *on_channel_busy;
    __typeof__(phy_on_energy) *on_energy;
    __typeof__(phy_on_timer) *on_timer;
    __typeof__(phy_on_alarm) *on_alarm;
} native_node_t;

/* The image's entry point. */
const native_node_t *native_entry(void);
