#pragma once

#include "journeys/tracker.h"

namespace journeys {

// Where a packet is, or where and why it ended. Its member and sequence are still to be filled in.
using Verdict = wire::Verdict;

Verdict VerdictAt(uint64_t time_ns, uint16_t node, Reason reason);

inline bool Is(const Verdict& verdict, Reason reason) {
    return verdict.why == uint8_t(reason);
}

// Weighs all that is known of a packet at one moment. One that has arrived is `Ignored`, since only a
// message that was not read needs a verdict.
class Judge {
public:
    Judge(const Tracker& tracker, uint64_t now_ns) : tracker_(tracker), now_ns_(now_ns) {}

    Verdict Of(const Packet& packet) const;
    Verdict OfMulticast(const Packet& packet, uint16_t member) const;

private:
    std::optional<Verdict> OfFrame(const Frame& frame) const;
    // The first among those of the nodes that `counts` takes, with the node that each was to go to.
    template <typename Counts> std::optional<Verdict> FirstFailure(const Packet& packet, Counts counts) const;
    Verdict OfSilence(const Death& limbo, uint64_t since_ns) const;
    Verdict UnderWay(const Packet& packet) const;
    std::optional<Verdict> MissedBroadcast(const Packet& packet, uint16_t node, uint16_t only_from,
                                           double least_snr) const;
    Verdict WhyNotReached(const Packet& packet, uint16_t node) const;
    void AddEvidence(Verdict& verdict, const std::vector<ns3::Ptr<Signal>>& signals, uint16_t receiver) const;

    const Tracker& tracker_;
    const uint64_t now_ns_;
};

} // namespace journeys
