#pragma once

#include <deque>

#include "channel/frame_signal.h"

using Signals = std::deque<ns3::Ptr<Signal>>;

inline uint64_t LastsUntilNs(const Signal& signal) {
    return std::min(signal.cut_ns, signal.start_ns + uint64_t(signal.duration.GetTimeStep()));
}

// The last moments on the air, in the order of the signals' starts.
class RecentSignals {
public:
    static constexpr uint64_t kMemoryNs = 50'000'000; // the standard's default back-offs last 37 ms at most

    void Add(const ns3::Ptr<Signal>& signal) {
        Signals& recent = signal->sender ? frames : interference;
        for (; !recent.empty() && LastsUntilNs(*recent.front()) + kMemoryNs < NowNs(); recent.pop_front()) {
            if (signal->sender && IsHeld(recent.front())) {
                Keep(recent.front());
            }
        }
        recent.push_back(signal);
    }

    // Each frame whose gains may still be asked for.
    void ForEachFrame(auto visit) const {
        for (const Signals* list : {&older_frames_, &frames}) {
            for (const auto& frame : *list) {
                visit(*frame);
            }
        }
    }

    // Whether one of those began in that time.
    bool HasFrameIn(uint64_t from_ns, uint64_t until_ns) const {
        return std::ranges::any_of(std::array{&older_frames_, &frames}, [&](const Signals* list) {
            auto first = std::ranges::lower_bound(*list, from_ns, {}, &Signal::start_ns);
            return first != list->end() && (*first)->start_ns < until_ns;
        });
    }

    Signals frames, interference;

private:
    static bool IsHeld(const ns3::Ptr<Signal>& frame) { return frame->GetReferenceCount() > 1; }

    void Keep(const ns3::Ptr<Signal>& frame) {
        if (older_frames_.size() >= sweep_at_) {
            std::erase_if(older_frames_, std::not_fn(IsHeld));
            sweep_at_ = 2 * older_frames_.size() + 16;
        }
        older_frames_.push_back(frame);
    }

    Signals older_frames_; // which others hold, as to explain a loss seconds later
    size_t sweep_at_ = 0;
};
