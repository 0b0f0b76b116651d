/* The node as the sensor of one sealed flow: it holds the keys, times the rotations, sends each wrapped key
 * until it has arrived, and leaves the cryptography to a scheme of schemes/scheme.h.
 */
#pragma once

#include <openthread/error.h>
#include <stddef.h>

#include "console_messages.h"

void sealing_init(void);
void sealing_service(void);

/* The data and the name follow their commands. */
otError sealing_provide(const provide_t *command, size_t data_size);
otError sealing_load(const load_keys_t *command, size_t name_size);
otError sealing_start(const start_rotations_t *command);
