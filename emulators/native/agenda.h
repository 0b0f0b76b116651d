#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "link_messages.h"

// The nodes by their next events, and at one time by their numbers. It is a knock-out tournament: unlike a
// heap, it takes a change without a branch that the processor could guess wrong.
class Agenda {
public:
    uint64_t NextNs() const { return matches_[1].time_ns; }
    uint16_t First() const { return uint16_t(matches_[1].number); }

    void Set(uint16_t number, uint64_t time_ns) {
        if (number >= entrants_) [[unlikely]] {
            Grow(number + 1u);
        }
        time_ns = std::min(time_ns, wire::kNeverNs);
        size_t place = entrants_ + number;
        if (matches_[place].time_ns == time_ns) {
            return;
        }
        Winner winner = matches_[place] = {time_ns, number};
        for (; place > 1; matches_[place /= 2] = winner) {
            Winner rival = matches_[place ^ 1];
            uint64_t loses = -uint64_t(rival.time_ns < winner.time_ns + (place & 1)); // the left takes a tie
            winner.time_ns ^= (winner.time_ns ^ rival.time_ns) & loses;
            winner.number ^= (winner.number ^ rival.number) & loses;
        }
    }

private:
    struct Winner {
        uint64_t time_ns = wire::kNeverNs, number = 0;
    };

    void Grow(size_t count) {
        Agenda larger;
        larger.entrants_ = std::bit_ceil(count);
        larger.matches_.resize(2 * larger.entrants_);
        for (size_t number = 0; number < entrants_; number++) {
            larger.Set(uint16_t(number), matches_[entrants_ + number].time_ns);
        }
        *this = std::move(larger);
    }

    size_t entrants_ = 1;
    std::vector<Winner> matches_ = {{}, {}}; // the final is at 1, and the entrants come last
};
