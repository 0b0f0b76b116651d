#include "platforms/native/host.h"

native_host_t *host;
