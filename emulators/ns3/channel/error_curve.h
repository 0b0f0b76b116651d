// How likely bits are to survive, by ns-3's model of IEEE 802.15.4-2006, E.4.1.8.
#pragma once

#include <cstdint>

constexpr double kErrorFreeSinr = 5; // above it the bit error rate is below 1e-21, which rounds away

// The ratio is of powers, not in dB.
double SuccessRate(double sinr, uint32_t bits);

// The noise that gives a receiver this sensitivity: 1 % loss of 20-byte frames (IEEE 802.15.4-2015, 10.1.7).
double NoiseMilliwatts(double sensitivity_dbm);
