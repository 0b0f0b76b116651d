#pragma once

#include <cstdint>

inline uint64_t air_now_ns; // only the clock moves it

inline uint64_t NowNs() {
    return air_now_ns;
}
