#pragma once

#include <stdint.h>

/* The chip divides 32 bits in one instruction, and would call a long routine for 64. */
static inline uint64_t divide(uint64_t number, uint16_t divisor) {
#ifdef __arm__
    uint32_t high = (uint32_t)(number >> 32);
    uint32_t middle = high % divisor << 16 | (uint32_t)number >> 16;
    uint32_t low = middle % divisor << 16 | (uint16_t)number;
    return (uint64_t)(high / divisor) << 32 | middle / divisor << 16 | low / divisor;
#else
    return number / divisor;
#endif
}
