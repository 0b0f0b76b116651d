// How likely bits are to survive, by ns-3's model of IEEE 802.15.4-2006, E.4.1.8.
#pragma once

#include <cstdint>
#include <span>

constexpr double kErrorFreeSinr = 5; // above it the bit error rate is below 1e-21, which rounds away

// Some of a frame's bits, all at one SINR. That is a ratio of powers, not in dB.
struct Stretch {
    double sinr;
    uint32_t bits;
};

double SuccessRate(double sinr, uint32_t bits);

// Whether a uniform draw lies below the product of the stretches' success rates.
bool Survives(std::span<const Stretch> stretches, double draw);

// The noise that gives a receiver this sensitivity: 1 % loss of 20-byte frames (IEEE 802.15.4-2015, 10.1.7).
double NoiseMilliwatts(double sensitivity_dbm);
