/* What tells one of a scenario's networks from the others, beyond its PAN ID and its key. */
#pragma once

#include <openthread/instance.h>
#include <stddef.h>

/* `body` is a set_network_t, and then the name. */
otError network_set(otInstance *instance, const void *body, size_t size);
