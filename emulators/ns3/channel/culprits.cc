#include "channel/culprits.h"

#include <algorithm>
#include <ranges>

using wire::Fate;
using wire::Hearing;

namespace {

constexpr uint64_t kLongestFrameNs = AirtimeNs(255);
constexpr uint64_t kLongestRampUpNs = 192'000; // aTurnaroundTime, IEEE 802.15.4-2015, 11.3

uint64_t LastsUntilNs(const Signal& signal) {
    return std::min(signal.cut_ns, signal.start_ns + uint64_t(signal.duration.GetTimeStep()));
}

const Reach* ReachOf(const Signal& signal, uint16_t node) {
    auto found = std::ranges::find(signal.reaches, node, &Reach::node);
    return found == signal.reaches.end() ? nullptr : &*found;
}

Hearing HearingOf(const Signal& signal, const Radio& radio, int channel) {
    const Reach* reach = ReachOf(signal, radio.node());
    if (!reach) {
        return Hearing::Hidden;
    }
    const wire::AddRadio& cca = radio.settings();
    double least_dbm = signal.channel == channel ? cca.senses_frames_dbm : cca.senses_energy_dbm;
    double margin_db = ToDb(signal.InBandMilliwatts(channel) * reach->gain) - least_dbm;
    return margin_db < 0 ? Hearing::Hidden : margin_db < cca.cca_doubt_db ? Hearing::Unknown : Hearing::Heard;
}

} // namespace

void Culprits::Add(ns3::Ptr<Signal> signal) {
    Recent& recent = signal->sender ? frames_ : interference_;
    for (; !recent.empty() && LastsUntilNs(*recent.front()) + kMemoryNs < NowNs(); recent.pop_front()) {
        recent.front()->reaches = std::vector<Reach>(); // others may keep the frame for much longer
    }
    recent.push_back(signal);
}

void Culprits::Blame(Signal& frame, size_t settled_early) {
    bool has_suspects = false;
    for (size_t index = 0; index < frame.outcomes.size(); index++) {
        Outcome& outcome = frame.outcomes[index];
        if (outcome.fate == Fate::InjectedLoss) {
            outcome.culprit.who = ReachOf(frame, outcome.node)->doomed_by;
        }
        if (outcome.fate != Fate::Collided && outcome.fate != Fate::Interfered) {
            continue;
        }
        if (!std::exchange(has_suspects, true)) {
            GatherSuspects(frame);
        }
        const Suspects& suspects = suspects_[outcome.node];
        const Signal* culprit = suspects.own; // if it left off receiving in order to send
        if (outcome.fate == Fate::Interfered) {
            culprit = suspects.interferer;
        } else if (index >= settled_early) {
            culprit = suspects.frame;
        } else if (index < frame.settled_at_start &&
                   (!culprit || culprit->start_ns > frame.start_ns + kLongestRampUpNs)) {
            bool was_drowned = outcome.sinr < kLockSinr;
            culprit = suspects.locked_on ? suspects.locked_on : was_drowned ? suspects.frame : culprit;
        }
        outcome.culprit = Name(culprit, frame);
        if (!culprit && outcome.fate == Fate::Collided) { // it was turning around, before or after a frame
            outcome.culprit.who = outcome.node;
        }
    }
}

void Culprits::GatherSuspects(const Signal& frame) {
    suspects_.resize(radios_.size());
    for (const Outcome& outcome : frame.outcomes) {
        suspects_[outcome.node] = {};
    }
    for (const auto& other : std::views::reverse(frames_)) {
        if (other->start_ns + kLongestFrameNs < frame.start_ns) {
            break;
        }
        Weigh(*other, frame);
    }
    for (const auto& other : interference_) {
        Weigh(*other, frame);
    }
}

// Frames come latest first, so the earliest is what remains in `own` and `locked_on`.
void Culprits::Weigh(const Signal& other, const Signal& frame) {
    if (&other == &frame || LastsUntilNs(other) <= frame.start_ns || other.start_ns >= frame.EndNs()) {
        return;
    }
    if (other.sender) {
        suspects_[other.sender->node()].own = &other;
    }
    bool came_first = other.channel == frame.channel && other.number < frame.number;
    for (const Reach& reach : other.reaches) {
        Suspects& suspects = suspects_[reach.node];
        double power_mw = other.InBandMilliwatts(frame.channel) * reach.gain;
        if (double& most_mw = other.sender ? suspects.frame_mw : suspects.interferer_mw; power_mw > most_mw) {
            most_mw = power_mw;
            (other.sender ? suspects.frame : suspects.interferer) = &other;
        }
        if (came_first && power_mw >= kLockSinr * radios_[reach.node]->noise_mw()) {
            suspects.locked_on = &other;
        }
    }
}

Culprit Culprits::Name(const Signal* culprit, const Signal& frame) const {
    if (!culprit) {
        return {};
    }
    return {culprit->origin, culprit->number, HearingOf(*culprit, *frame.sender, frame.channel)};
}

Culprit Culprits::KeptBusy(uint16_t node, uint64_t since_ns) const {
    const Radio& radio = *radios_.at(node);
    std::map<uint16_t, uint64_t> busy_ns;
    Culprit worst;
    uint64_t longest_ns = 0;
    for (const Recent* recent : {&frames_, &interference_}) {
        for (const auto& signal : *recent) {
            uint64_t from_ns = std::max(since_ns, signal->start_ns);
            uint64_t to_ns = std::min(NowNs(), LastsUntilNs(*signal));
            if (from_ns < to_ns && HearingOf(*signal, radio, radio.channel()) != Hearing::Hidden &&
                (busy_ns[signal->origin] += to_ns - from_ns) > longest_ns) {
                longest_ns = busy_ns[signal->origin];
                worst = {signal->origin, signal->number, Hearing::Heard};
            }
        }
    }
    return worst;
}
