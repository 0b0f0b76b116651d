#pragma once

#include "channel/reach.h"

// Tells who was in a frame's way. It changes nothing that happens.
class Culprits {
public:
    Culprits(const std::vector<ns3::Ptr<Radio>>& radios, const RecentSignals& recent, const Reach& reach)
        : radios_(radios), recent_(recent), reach_(reach) {}

    // Names a culprit in each outcome that has one. The first `settled_early` came before the frame's end.
    void Blame(Signal& frame, size_t settled_early);
    // Who kept that node's channel busy for longest from then until now, as far back as is remembered.
    Culprit KeptBusy(uint16_t node, uint64_t since_ns) const;

private:
    // A signal that was on the air during a frame.
    struct Overlap {
        const Signal* signal;
        double in_band_mw;
        bool came_first;                      // on the frame's channel
        std::optional<wire::Hearing> hearing; // by the frame's sender, once that is needed
    };

    // Those that stood out at one radio.
    struct Suspects {
        Overlap *own = nullptr, *locked_on = nullptr, *frame = nullptr, *interferer = nullptr;
    };

    void GatherOverlaps(const Signal& frame);
    Suspects SuspectsAt(uint16_t node);
    Culprit Name(Overlap& culprit, const Signal& frame) const;
    wire::Hearing HearingOf(const Signal& signal, const Radio& radio, int channel) const;

    const std::vector<ns3::Ptr<Radio>>& radios_;
    const RecentSignals& recent_;
    const Reach& reach_;
    std::vector<Overlap> overlaps_;
};
