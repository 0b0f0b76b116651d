#include "journeys/judge.h"

#include <map>

namespace journeys {
namespace {

using wire::Fate;

constexpr uint64_t kLeisureNs = 5'500'000'000; // a member may wait 5 s before it answers a group's request
constexpr uint64_t kFloodNs = kOneSecondNs;    // between MPL's copies of a multicast there are 128 ms at most
constexpr double kLinkSnr = 1;                 // 0 dB. Below it, a frame that is missed is no surprise

Outcome OutcomeOf(const Signal& signal, uint16_t node, const Medium& medium) {
    if (auto found = std::ranges::find(signal.outcomes, node, &Outcome::node);
        found != signal.outcomes.end()) {
        return *found;
    }
    double power_mw = signal.power_mw * medium.reach().RoughGainAt(signal, node);
    double snr = power_mw / medium.radios()[node]->noise_mw();
    return {node, snr >= kLockSinr ? Fate::RadioOff : Fate::TooWeak, {}, power_mw, snr};
}

template <typename Key> Key Commonest(const std::map<Key, unsigned>& counts) {
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

} // namespace

Verdict VerdictAt(uint64_t time_ns, uint16_t node, Reason reason) {
    Verdict verdict{};
    verdict.time_ns = time_ns;
    verdict.node = node;
    verdict.why = uint8_t(reason);
    verdict.next_node = verdict.culprit = kNoNode;
    verdict.hearing = wire::Hearing::Unknown;
    return verdict;
}

void Judge::AddEvidence(Verdict& verdict, const std::vector<ns3::Ptr<Signal>>& signals,
                        uint16_t receiver) const {
    verdict.fate = uint8_t(Fate::NoReceiver);
    if (signals.empty() || receiver == kNoNode) {
        return;
    }
    std::vector<Outcome> outcomes;
    std::map<Fate, unsigned> fates;
    for (const auto& signal : signals) {
        fates[outcomes.emplace_back(OutcomeOf(*signal, receiver, tracker_.medium())).fate]++;
    }
    Fate fate = Commonest(fates);
    verdict.fate = uint8_t(fate);
    std::map<std::pair<uint16_t, wire::Hearing>, unsigned> culprits;
    for (const Outcome& outcome : outcomes) {
        if (outcome.fate == fate && outcome.culprit.who != kNoNode) {
            culprits[{outcome.culprit.who, outcome.culprit.hearing}]++;
        }
    }
    if (!culprits.empty()) {
        verdict.culprit = Commonest(culprits).first;
        verdict.hearing = Commonest(culprits).second;
    }
    if (fate == Fate::InjectedLoss && !Is(verdict, Reason::ChannelBusy)) {
        verdict.why = uint8_t(Reason::FrameLoss);
    }
}

std::optional<Verdict> Judge::OfFrame(const Frame& frame) const {
    bool has_failed = frame.sending == Sending::NoAck || frame.sending == Sending::Busy;
    bool stops_the_rest = has_failed && !frame.is_relayed && !frame.EndsPacket();
    if (frame.sending == Sending::Unfinished || (frame.is_broadcast && !has_failed) ||
        (frame.is_taken && !stops_the_rest)) {
        return {};
    }
    if (auto refusal = frame.RefusalBy(frame.to); refusal && !frame.is_taken) {
        return VerdictAt(frame.latest_ns, frame.to, *refusal);
    }
    if (!has_failed) {
        uint16_t node = frame.to == kNoNode ? frame.node : frame.to;
        Verdict verdict =
            OfSilence({frame.latest_ns + 2 * kOneSecondNs, node, Reason::NotTaken}, frame.latest_ns);
        return Is(verdict, Reason::UnderWay) ? std::nullopt : std::optional(verdict);
    }
    Reason reason = frame.is_taken                   ? Reason::AcksLost
                    : frame.sending == Sending::Busy ? Reason::ChannelBusy
                    : tracker_.outages.Overlap(frame.to, frame.latest_ns, frame.latest_ns) ? Reason::NextOff
                                                                                           : Reason::NoAck;
    Verdict verdict = VerdictAt(frame.latest_ns, frame.node, reason);
    verdict.next_node = frame.to;
    verdict.has_frame = true;
    verdict.attempts = uint16_t(frame.attempts.count);
    verdict.frame = frame.attempts.last_number;
    if (frame.is_taken) {
        AddEvidence(verdict, frame.lost_acks, frame.node);
    } else {
        AddEvidence(verdict, frame.signals, frame.to);
    }
    if (reason == Reason::ChannelBusy) {
        verdict.culprit = frame.kept_busy.who;
        verdict.hearing = frame.kept_busy.hearing;
    }
    return verdict;
}

template <typename Counts>
std::optional<Verdict> Judge::FirstFailure(const Packet& packet, Counts counts) const {
    std::optional<Verdict> first, of_a_part;
    auto weigh = [](std::optional<Verdict>& best, const Verdict& verdict) {
        best = best && best->time_ns <= verdict.time_ns ? *best : verdict;
    };
    for (const auto& frame : packet.frames) {
        if (auto verdict = counts(frame->node, frame->to) ? OfFrame(*frame) : std::nullopt) {
            weigh(first, *verdict);
        }
    }
    for (const Death& death : packet.deaths) {
        const Frame* sending = death.unless_taken;
        bool had_left = sending && sending->is_taken && (sending->is_relayed || sending->EndsPacket());
        if (!had_left && counts(death.node, kNoNode)) {
            Verdict verdict = VerdictAt(death.time_ns, death.node, death.reason);
            verdict.next_node = sending ? sending->to : kNoNode;
            weigh(death.is_of_a_part ? of_a_part : first, verdict);
        }
    }
    return first ? first : of_a_part;
}

// The node was given it, and has said nothing since.
Verdict Judge::OfSilence(const Death& limbo, uint64_t since_ns) const {
    if (tracker_.outages.Overlap(limbo.node, since_ns, limbo.time_ns)) {
        bool was_off = tracker_.outages.Overlap(limbo.node, since_ns, since_ns);
        return VerdictAt(since_ns, limbo.node, was_off ? Reason::WasOff : Reason::PowerLost);
    }
    return VerdictAt(since_ns, limbo.node, now_ns_ < limbo.time_ns ? Reason::UnderWay : limbo.reason);
}

Verdict Judge::UnderWay(const Packet& packet) const {
    Verdict verdict = VerdictAt(now_ns_, packet.visits.back().node, Reason::UnderWay);
    if (!packet.frames.empty() && packet.frames.back()->sending == Sending::Unfinished) {
        verdict.node = packet.frames.back()->node;
        verdict.next_node = packet.frames.back()->to;
    }
    return verdict;
}

Verdict Judge::Of(const Packet& packet) const {
    bool has_arrived = !packet.arrivals.empty();
    if (has_arrived) { // what befell other copies of its fragments does not matter
        for (const Death& death : packet.deaths) {
            if (death.node == packet.arrivals[0] && !death.is_of_a_part) {
                return VerdictAt(death.time_ns, death.node, death.reason);
            }
        }
    } else if (auto failure = FirstFailure(packet, [](uint16_t, uint16_t) { return true; })) {
        return *failure;
    }
    if (!has_arrived && packet.holders) {
        return UnderWay(packet);
    }
    if (has_arrived) {
        return OfSilence({packet.latest_ns + kOneSecondNs, packet.arrivals[0], Reason::Ignored},
                         packet.latest_ns);
    }
    Death limbo = packet.limbo.value_or(
        Death{packet.latest_ns + 2 * kOneSecondNs, packet.visits.back().node, Reason::Unseen});
    return OfSilence(limbo, packet.latest_ns);
}

// Of the sender whose copies were strongest at that node, if it could have heard any.
std::optional<Verdict> Judge::MissedBroadcast(const Packet& packet, uint16_t node, uint16_t only_from,
                                              double least_snr) const {
    const Radio& radio = *tracker_.medium().radios()[node];
    std::map<uint16_t, std::vector<ns3::Ptr<Signal>>> heard, missed;
    std::optional<Verdict> refused;
    std::pair<double, uint16_t> strongest{0, kNoNode};
    for (const auto& frame : packet.frames) {
        if (!frame->is_broadcast || (only_from != kNoNode && frame->node != only_from)) {
            continue;
        }
        if (auto refusal = frame->RefusalBy(node)) {
            refused = VerdictAt(frame->latest_ns, node, *refusal);
            continue;
        }
        for (const auto& signal : frame->signals) {
            Outcome outcome = OutcomeOf(*signal, node, tracker_.medium());
            (outcome.fate == Fate::Delivered ? heard : missed)[frame->node].push_back(signal);
            if (frame->node == only_from || outcome.power_mw >= least_snr * radio.noise_mw()) {
                strongest = std::max(strongest, {std::max(outcome.power_mw, 1e-30), frame->node});
            }
        }
    }
    if (strongest.second == kNoNode) {
        return refused;
    }
    const auto& signals = missed[strongest.second];
    if (signals.empty()) {
        return VerdictAt(heard[strongest.second].back()->EndNs(), node, Reason::NotTaken);
    }
    Verdict verdict = VerdictAt(signals.back()->EndNs(), strongest.second, Reason::BroadcastMissed);
    verdict.next_node = node;
    verdict.has_frame = true;
    verdict.attempts = uint16_t(signals.size());
    verdict.frame = signals.back()->number;
    AddEvidence(verdict, signals, node);
    return verdict;
}

// A child gets a multicast from its parent alone, and a router from any neighbour.
Verdict Judge::WhyNotReached(const Packet& packet, uint16_t node) const {
    uint16_t parent = tracker_.ParentOf(node);
    if (tracker_.outages.Overlap(node, packet.made_ns, packet.made_ns + kFloodNs)) {
        return VerdictAt(packet.made_ns, node, Reason::WasOff);
    }
    if (auto own = FirstFailure(packet, [&](uint16_t at, uint16_t to) { return to == node || at == node; });
        own && !Is(*own, Reason::FragmentLate) && !Is(*own, Reason::FragmentAstray)) {
        return *own;
    }
    if (parent != kNoNode && !packet.VisitAt(parent) && tracker_.ParentOf(parent) == kNoNode) {
        return WhyNotReached(packet, parent);
    }
    auto missed = MissedBroadcast(packet, node, parent, kLinkSnr);
    if (missed && (parent == kNoNode || Fate(missed->fate) != Fate::RadioOff)) {
        return *missed;
    }
    auto on_its_way = [&](uint16_t at, uint16_t to) {
        bool is_to_child = to != kNoNode && tracker_.ParentOf(to) == at;
        return !is_to_child && (parent == kNoNode || at == parent);
    };
    if (auto failure = FirstFailure(packet, on_its_way);
        failure && !packet.HasArrivedAt(failure->node) && (parent != kNoNode || packet.visits.size() <= 2)) {
        return *failure;
    }
    if (parent != kNoNode) {
        return VerdictAt(packet.latest_ns, parent, Reason::OutOfReach);
    }
    // The flood has stopped short of all this node's neighbours, at a router that missed it or was off.
    for (uint16_t other = 0; other < tracker_.medium().radios().size(); other++) {
        if (!packet.VisitAt(other) && tracker_.ParentOf(other) == kNoNode) {
            if (auto edge = MissedBroadcast(packet, other, kNoNode, kLinkSnr)) {
                bool was_off = tracker_.outages.Overlap(other, edge->time_ns, edge->time_ns);
                return was_off ? VerdictAt(edge->time_ns, other, Reason::WasOff) : *edge;
            }
        }
    }
    if (auto faint = MissedBroadcast(packet, node, kNoNode, kLockSinr)) {
        return *faint;
    }
    if (auto failure = FirstFailure(packet, on_its_way)) {
        return *failure;
    }
    return packet.frames.empty() ? Of(packet)
                                 : VerdictAt(packet.latest_ns, packet.visits.back().node, Reason::OutOfReach);
}

Verdict Judge::OfMulticast(const Packet& packet, uint16_t member) const {
    const Visit* visit = packet.VisitAt(member);
    for (const Death& death : packet.deaths) {
        bool is_final = death.reason == Reason::PacketLoss || death.reason == Reason::NoSocket;
        if (death.node == member &&
            (is_final || (visit && !packet.HasArrivedAt(member) && !death.is_of_a_part))) {
            return VerdictAt(death.time_ns, member, death.reason);
        }
    }
    if (visit) {
        return OfSilence({visit->time_ns + kLeisureNs, member, Reason::Ignored}, visit->time_ns);
    }
    if (packet.holders || now_ns_ < packet.latest_ns + kFloodNs) {
        return UnderWay(packet);
    }
    return WhyNotReached(packet, member);
}

} // namespace journeys
