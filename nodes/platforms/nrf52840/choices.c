#include "mac/mac.h"
#include "platforms/platform.h"

const mac_t *platform_mac(void) {
    return &local_mac;
}

uint32_t platform_code_address(const void *pointer) {
    return (uint32_t)pointer;
}
