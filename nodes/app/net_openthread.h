/* workloads/core/net.h, on OpenThread. */
#pragma once

#include <openthread/instance.h>

#include "console_messages.h"

extern otInstance *net_instance;

void net_init(otInstance *instance);
otError polling_configure(otInstance *instance, const configure_t *command);
