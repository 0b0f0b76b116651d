/* What a user's own application needs, beside OpenThread's headers. See docs/own-application.md. */
#pragma once

#include <openthread/cli.h>
#include <openthread/instance.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "platforms/platform.h"
#include "support/timers.h"

/* The application defines this. It runs at every boot, once the node has the scenario's
 * settings and before it joins, so it may change them. */
void application_start(otInstance *instance);

#ifdef __cplusplus
}
#endif
