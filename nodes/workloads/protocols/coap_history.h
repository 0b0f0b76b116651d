/* The requests that a resource took lately, so that it takes none twice: RFC 7252, 4.5. */
#pragma once

#include <stdint.h>

#define COAP_HISTORY_LENGTH 20 /* what a flow's memory has room for */

typedef struct {
    /* Of the sender's address and port, and of the datagram. A client that reboots cannot know which IDs it
     * has used, so a copy is only what has the same bytes too. */
    uint32_t digest;
    uint16_t id;
    uint8_t left_s;    /* 0: forgotten */
    uint32_t sequence; /* of the message that it was part of, for the reply */
} coap_exchange_t;

typedef struct {
    coap_exchange_t exchanges[COAP_HISTORY_LENGTH];
    uint32_t aged_s;
    uint8_t oldest;
} coap_history_t;

/* NULL if the request is new. */
const coap_exchange_t *coap_history_find(coap_history_t *history, uint16_t id, uint32_t digest);
/* For the request that was just not found. */
void coap_history_add(coap_history_t *history, uint16_t id, uint32_t digest, uint32_t sequence);
