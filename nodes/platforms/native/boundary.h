/* Between a native node's image and the host that runs it (emulators/native). Times are the air's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NATIVE_NEVER_NS INT64_MAX
#define NATIVE_FLASH_BYTES 16384

/* As the air numbers them. */
enum { NATIVE_RADIO_OFF, NATIVE_RADIO_RX_IDLE, NATIVE_RADIO_LISTEN, NATIVE_RADIO_TX_IDLE };

typedef struct {
    uint64_t device_id;
    uint8_t *flash;
    void (*tune)(uint8_t mode, uint8_t channel);
    void (*transmit)(const uint8_t *psdu, size_t length, int8_t power_dbm);
    void (*measure)(uint32_t duration_ns);
    void (*print)(const uint8_t *bytes, size_t count);
    void (*random)(uint8_t *bytes, size_t count);
    void (*reset)(void); /* does not return */
    /* NULL unless the node is traced. */
    void (*note)(uint8_t kind, const void *body, size_t size);

    /* What the node's sleep clock counts in a span of the air's time, and how long it takes for a count. */
    const void *sleep_clock;
    uint64_t (*own_ns)(const void *clock, uint64_t air_ns);
    uint64_t (*air_ns)(const void *clock, uint64_t own_ns);
} native_host_t;

typedef struct {
    void (*boot)(const native_host_t *host, uint64_t now_ns);
    uint64_t (*next_ns)(void);
    void (*run_next)(void);

    /* These only leave word for an event; none runs the firmware. */
    void (*frame_start)(uint64_t now_ns, float rssi_dbm, const uint8_t *psdu, size_t length);
    void (*frame_amended)(const uint8_t *psdu, size_t length);
    void (*frame_end)(bool intact);
    void (*measured)(float energy_dbm, bool carrier);
    void (*type)(uint64_t now_ns, const uint8_t *bytes, size_t count);
} native_node_t;

/* The image's entry point. */
const native_node_t *native_entry(void);
