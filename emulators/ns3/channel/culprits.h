#pragma once

#include <deque>

#include "channel/radio.h"

// Remembers the last moments on the air, to tell who was in a frame's way. It changes nothing that happens.
class Culprits {
public:
    static constexpr uint64_t kMemoryNs = 50'000'000; // the standard's default back-offs last 37 ms at most

    explicit Culprits(const std::vector<ns3::Ptr<Radio>>& radios) : radios_(radios) {}

    // Once all its hearers have been told of its start.
    void Add(ns3::Ptr<Signal> signal);
    // Names a culprit in each outcome that has one. The first `settled_early` came before the frame's end.
    void Blame(Signal& frame, size_t settled_early);
    // Who kept that node's channel busy for longest from then until now, as far back as kMemoryNs.
    Culprit KeptBusy(uint16_t node, uint64_t since_ns) const;

private:
    using Recent = std::deque<ns3::Ptr<Signal>>;

    // What overlapped a frame at one radio.
    struct Suspects {
        const Signal *own = nullptr, *locked_on = nullptr, *frame = nullptr, *interferer = nullptr;
        double frame_mw = 0, interferer_mw = 0;
    };

    void GatherSuspects(const Signal& frame);
    void Weigh(const Signal& other, const Signal& frame);
    Culprit Name(const Signal* culprit, const Signal& frame) const;

    const std::vector<ns3::Ptr<Radio>>& radios_;
    Recent frames_, interference_; // in the order of their starts
    std::vector<Suspects> suspects_;
};
