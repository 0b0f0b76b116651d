#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "link_messages.h"

// The nodes by their next events, and at one time by their numbers. It is a knock-out tournament: unlike a
// heap, it takes a change without a branch that the processor could guess wrong.
class Agenda {
public:
    uint64_t NextNs() const { return times_ns_[1]; }
    uint16_t First() const { return numbers_[1]; }

    void Set(uint16_t number, uint64_t time_ns) {
        if (number >= entrants_) [[unlikely]] {
            Grow(number + 1u);
        }
        time_ns = std::min(time_ns, wire::kNeverNs);
        size_t place = entrants_ + number;
        if (times_ns_[place] == time_ns) {
            return;
        }
        times_ns_[place] = time_ns;
        for (numbers_[place] = number; place > 1; place /= 2) {
            uint64_t rival_ns = times_ns_[place ^ 1];
            unsigned loses = -unsigned(rival_ns < time_ns + (place & 1)); // the left takes a tie
            numbers_[place / 2] = number ^= (number ^ numbers_[place ^ 1]) & loses;
            times_ns_[place / 2] = time_ns = std::min(time_ns, rival_ns);
        }
    }

private:
    [[gnu::noinline]] void Grow(size_t count) {
        Agenda larger;
        larger.entrants_ = std::bit_ceil(count);
        larger.times_ns_.resize(2 * larger.entrants_, wire::kNeverNs);
        larger.numbers_.resize(2 * larger.entrants_);
        for (size_t number = 0; number < entrants_; number++) {
            larger.Set(uint16_t(number), times_ns_[entrants_ + number]);
        }
        *this = std::move(larger);
    }

    size_t entrants_ = 1;
    // Of each match's winner. The final is at 1, and the entrants come last.
    std::vector<uint64_t> times_ns_ = {wire::kNeverNs, wire::kNeverNs};
    std::vector<uint16_t> numbers_ = {0, 0};
};
