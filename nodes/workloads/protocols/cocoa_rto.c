#include "workloads/protocols/cocoa_rto.h"

#define INITIAL_RTO_MS 2000
#define SMALL_RTO_MS 1000
#define LARGE_RTO_MS 3000
#define LONGEST_BACK_OFF_MS 32000
#define GRANULARITY_US 1000

/* RFC 6298, section 2, with its K as a parameter. */
static uint32_t estimate_ms(cocoa_estimator_t *estimator, uint32_t rtt_ms, uint32_t k) {
    uint32_t rtt_us = rtt_ms * 1000;
    if (estimator->has_sample) {
        uint32_t error_us = rtt_us > estimator->smoothed_us ? rtt_us - estimator->smoothed_us
                                                            : estimator->smoothed_us - rtt_us;
        estimator->variation_us = (3 * estimator->variation_us + error_us) / 4;
        estimator->smoothed_us = (7 * estimator->smoothed_us + rtt_us) / 8;
    } else {
        *estimator = (cocoa_estimator_t){true, rtt_us, rtt_us / 2};
    }
    uint32_t margin_us = k * estimator->variation_us;
    return (estimator->smoothed_us + (margin_us > GRANULARITY_US ? margin_us : GRANULARITY_US)) / 1000;
}

void cocoa_init(cocoa_t *cocoa, uint64_t now_ms) {
    *cocoa = (cocoa_t){.rto_ms = INITIAL_RTO_MS, .updated_ms = now_ms};
}

/* Ageing is worked out when the timeout is needed, so it takes no timer. */
uint32_t cocoa_rto_ms(cocoa_t *cocoa, uint64_t now_ms) {
    for (;;) {
        bool is_small = cocoa->rto_ms < SMALL_RTO_MS;
        uint64_t ages_ms = cocoa->updated_ms + (is_small ? 16 : 4) * (uint64_t)cocoa->rto_ms;
        if ((!is_small && cocoa->rto_ms <= LARGE_RTO_MS) || now_ms < ages_ms) {
            return cocoa->rto_ms;
        }
        cocoa->rto_ms = is_small ? 2 * cocoa->rto_ms : 1000 + cocoa->rto_ms / 2;
        cocoa->updated_ms = ages_ms;
    }
}

void cocoa_measure(cocoa_t *cocoa, uint32_t rtt_ms, unsigned retransmissions, uint64_t now_ms) {
    if (retransmissions == 0) {
        cocoa->rto_ms = (estimate_ms(&cocoa->strong, rtt_ms, 4) + cocoa->rto_ms) / 2;
    } else if (retransmissions <= 2) {
        cocoa->rto_ms = (estimate_ms(&cocoa->weak, rtt_ms, 1) + 3 * cocoa->rto_ms) / 4;
    } else {
        return;
    }
    cocoa->updated_ms = now_ms;
}

uint32_t cocoa_back_off_ms(uint32_t timeout_ms, uint32_t rto_ms) {
    uint32_t next_ms = rto_ms < SMALL_RTO_MS   ? 3 * timeout_ms
                       : rto_ms > LARGE_RTO_MS ? 3 * timeout_ms / 2
                                               : 2 * timeout_ms;
    return next_ms < LONGEST_BACK_OFF_MS ? next_ms : LONGEST_BACK_OFF_MS;
}
