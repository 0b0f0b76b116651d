#include "mac/link_retry.h"

#include "platforms/platform.h"
#include "support/prng.h"
#include "support/timers.h"

/* OpenThread's MAC_RETX_DELAY_MAX_BACKOFF_EXPONENT, and its unit */
#define MAX_BACKOFF_EXPONENT 5
#define BACKOFF_PERIOD_US (20 * PHY_SYMBOL_US)

static void retry(void *unused);

static const mac_t *mac;
static uint32_t longest_delay_us;
static bool uses_backoff;
static prng_t prng;
static node_timer_t timer = {.fire = retry};

static mac_attempt_t attempt;
static uint8_t retries_left;
static unsigned backoff_exponent;
static bool waiting;

static frame_address_t preempted;
static uint8_t preempted_retries;

static void retry(void *unused) {
    (void)unused;
    waiting = false;
    mac->send(&attempt);
}

static frame_address_t destination(void) {
    frame_header_t header;
    return frame_parse(attempt.psdu, attempt.length, &header) ? header.destination : (frame_address_t){0};
}

void link_retry_init(const mac_t *chosen_mac) {
    mac = chosen_mac;
    platform_random((uint8_t *)&prng, sizeof prng);
}

void link_retry_set_delay(uint32_t longest_us) {
    longest_delay_us = longest_us;
}

void link_retry_use_backoff(bool is_used) {
    uses_backoff = is_used;
}

void link_retry_send(const mac_attempt_t *first, uint8_t max_retries) {
    attempt = *first;
    retries_left = max_retries;
    backoff_exponent = 0;
    if (preempted.size && frame_is_same_address(destination(), preempted)) {
        retries_left = preempted_retries;
        preempted.size = 0;
    }
    mac->send(&attempt);
}

bool link_retry_is_done(mac_status_t status) {
    if (status == MAC_SENT || retries_left == 0) {
        return true;
    }
    retries_left--;
    attempt.is_retry = true;
    uint32_t delay_us = longest_delay_us ? prng_below(&prng, longest_delay_us + 1) : 0;
    if (uses_backoff && status == MAC_NO_ACK) {
        delay_us += prng_below(&prng, 1u << backoff_exponent) * BACKOFF_PERIOD_US;
        backoff_exponent += backoff_exponent < MAX_BACKOFF_EXPONENT;
    }
    if (delay_us == 0) {
        retry(NULL);
        return false;
    }
    if (!attempt.listens_while_waiting) {
        mac->sleep();
    }
    waiting = true;
    timers_start(&timer, platform_now_us() + delay_us);
    return false;
}

bool link_retry_preempt(void) {
    if (!waiting || mac->holds_pending(destination())) {
        return false;
    }
    timers_stop(&timer);
    waiting = false;
    preempted = destination();
    preempted_retries = retries_left;
    return true;
}
