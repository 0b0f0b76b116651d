/* What the parts of the native platform share. Firmware runs in events that take no simulated time. */
#pragma once

#include "platforms/native/host.h"

extern void (*on_frame_prepared)(void);

void native_boot(native_host_t *new_host);
void native_serve(void);
void native_type(const uint8_t *bytes, size_t count);
