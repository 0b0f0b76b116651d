// Units, and the constants of the 2.4 GHz O-QPSK PHY. Clauses are of IEEE 802.15.4-2015.
#pragma once

#include <ns3/simulator.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "sync/now.h"

constexpr int kFirstChannel = 11, kChannels = 16; // 10.1.3.3
constexpr uint64_t kBitNs = 4'000;                // 12.2.1
constexpr uint64_t kHeaderNs = 6 * 8 * kBitNs;    // 12.1: preamble, delimiter and length
constexpr uint8_t kStandardDelimiter = 0xA7;      // 12.1.2

constexpr uint64_t AirtimeNs(size_t psdu_bytes) {
    return kHeaderNs + psdu_bytes * 8 * kBitNs;
}

inline double FromDb(double db) {
    return std::pow(10.0, db / 10);
}

inline double ToDb(double ratio) {
    return 10 * std::log10(ratio);
}

// As it is reported. The last answers are kept, since a steady link asks the same for each frame.
inline float ToReportedDb(double ratio) {
    struct Answer {
        double ratio = 1;
        float db = 0;
    };
    constexpr int kIndexBits = 9;
    static constinit std::array<Answer, 1 << kIndexBits> answers{};
    Answer& answer = answers[std::bit_cast<uint64_t>(ratio) * 0x9E3779B97F4A7C15 >> (64 - kIndexBits)];
    if (answer.ratio != ratio) {
        answer = {ratio, float(ToDb(ratio))};
    }
    return answer.db;
}
