#include "workloads/protocols/coap_history.h"

#include <stddef.h>

#include "platforms/platform.h"

#define EXCHANGE_LIFETIME_S 247 /* RFC 7252, 4.8.2, which allows it for non-confirmable messages too */

/* Ageing is worked out here, so it takes no timer. */
const coap_exchange_t *coap_history_find(coap_history_t *history, uint16_t id, uint32_t digest) {
    uint32_t passed_s = (uint32_t)(platform_now_us() / 1000000) - history->aged_s;
    history->aged_s += passed_s;
    const coap_exchange_t *found = NULL;
    for (unsigned index = 0; index < COAP_HISTORY_LENGTH; index++) {
        coap_exchange_t *exchange = &history->exchanges[index];
        exchange->left_s = (uint8_t)(exchange->left_s > passed_s ? exchange->left_s - passed_s : 0);
        if (exchange->left_s && exchange->id == id && exchange->digest == digest) {
            found = exchange;
        }
    }
    return found;
}

void coap_history_add(coap_history_t *history, uint16_t id, uint32_t digest, uint32_t sequence) {
    history->exchanges[history->oldest] = (coap_exchange_t){digest, id, EXCHANGE_LIFETIME_S, sequence};
    history->oldest = (uint8_t)((history->oldest + 1) % COAP_HISTORY_LENGTH);
}
