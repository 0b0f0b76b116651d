#include "workloads/core/transport.h"

static const transport_t *transports[CONSOLE_MAX_TRANSPORTS];

void transport_add(const transport_t *transport) {
    transports[transport->number] = transport;
}

const transport_t *transport_find(unsigned number) {
    return number < CONSOLE_MAX_TRANSPORTS ? transports[number] : NULL;
}
