// Random numbers that are a function of what they are for, so that no node's draws shift another's.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>

enum Purpose : uint64_t { kBitErrors, kShadowingRadius, kShadowingAngle, kFading, kTraceLoss, kBursts };

// By SplitMix64's mixing function.
inline uint64_t Mix(std::initializer_list<uint64_t> keys) {
    uint64_t state = 0;
    for (uint64_t key : keys) {
        state += key + 0x9E3779B97F4A7C15;
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9;
        state = (state ^ state >> 27) * 0x94D049BB133111EB;
        state ^= state >> 31;
    }
    return state;
}

// In (0, 1).
inline double DrawUniform(std::initializer_list<uint64_t> keys) {
    return (double(Mix(keys) >> 12) + 0.5) * 0x1p-52;
}

constexpr double kMostShadowingDraw = 8.58; // from the least uniform draw, 2^-53

// A standard normal value, the same for both orders of the seeds.
inline double DrawShadowing(uint64_t seed, uint64_t other_seed) {
    double radius = std::sqrt(-2 * std::log(DrawUniform({kShadowingRadius, seed + other_seed})));
    return radius * std::cos(2 * std::numbers::pi * DrawUniform({kShadowingAngle, seed + other_seed}));
}

struct Stream {
    using result_type = uint64_t;
    static constexpr uint64_t min() { return 0; }
    static constexpr uint64_t max() { return UINT64_MAX; }
    uint64_t operator()() { return Mix({key++}); }
    uint64_t key;
};

// The power gain of Nakagami-m fading: gamma distributed with mean 1, as in ns-3's model. That model has one
// stream for all links.
inline double DrawFading(double m, uint64_t key) {
    Stream stream{key};
    return std::gamma_distribution<double>(m, 1 / m)(stream);
}
