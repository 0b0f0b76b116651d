#pragma once

#include <vector>

#include "channel/addressing.h"
#include "channel/psdu.h"

// Tells which of one radio's frames it has sent before. ACKs are left out.
class Repeats {
public:
    bool Add(const Psdu& psdu, const Address& destination) {
        bool is_repeat = last_ == psdu;
        last_ = psdu;
        if (constexpr int kSecured = 0x08; !(psdu[0] & kSecured) || psdu.size() < kLeastSecuredBytes) {
            return is_repeat;
        }
        auto found = std::ranges::find(heads_, destination, &Head::destination);
        Head& before = found == heads_.end() ? heads_.emplace_back() : *found;
        Head head{destination};
        std::copy_n(psdu.begin() + 1, std::min(head.bytes.size(), psdu.size() - 1 - kMicAndFcsBytes),
                    head.bytes.begin());
        return std::exchange(before, head).bytes == head.bytes || is_repeat;
    }

private:
    static constexpr size_t kMicAndFcsBytes = 6, kLeastSecuredBytes = 14;

    // A frame for a sleepy child is repeated at its next poll or window, after frames to others. Its frame
    // counter is the same then. The first byte, and so the MIC, may differ in whether more is pending.
    struct Head {
        Address destination;
        std::array<uint8_t, 27> bytes{}; // up to the counter's end in the longest header
    };

    Psdu last_;
    std::vector<Head> heads_; // of the last secured frame to each destination
};
