#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An observer of an `otInstance`. It notes the node's place in its mesh, if that has changed. */
void observe_routes(const void *instance, uintptr_t, uintptr_t);

#ifdef __cplusplus
}
#endif
