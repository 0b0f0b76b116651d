/* CoCoA's retransmission timeout (draft-ietf-core-cocoa, "RTO Estimation"). Times are in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool has_sample;
    uint32_t smoothed_us, variation_us; /* finer, so that rounding does not build up */
} cocoa_estimator_t;

typedef struct {
    cocoa_estimator_t strong, weak;
    uint32_t rto_ms;
    uint64_t updated_ms;
} cocoa_t;

void cocoa_init(cocoa_t *cocoa, uint64_t now_ms);
/* For a new exchange, before dithering. */
uint32_t cocoa_rto_ms(cocoa_t *cocoa, uint64_t now_ms);
/* `rtt_ms` counts from the first transmission. */
void cocoa_measure(cocoa_t *cocoa, uint32_t rtt_ms, unsigned retransmissions, uint64_t now_ms);
/* The timeout after `timeout_ms`, in an exchange that began with that estimate. */
uint32_t cocoa_back_off_ms(uint32_t timeout_ms, uint32_t rto_ms);
