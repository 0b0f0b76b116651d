#include "channel/culprits.h"

#include <algorithm>
#include <map>
#include <ranges>

using wire::Fate;
using wire::Hearing;

namespace {

constexpr uint64_t kLongestFrameNs = AirtimeNs(255);
constexpr uint64_t kLongestRampUpNs = 192'000; // aTurnaroundTime, IEEE 802.15.4-2015, 11.3

} // namespace

Hearing Culprits::HearingOf(const Signal& signal, const Radio& radio, int channel) const {
    float gain = reach_.RoughGainAt(signal, radio.node());
    if (gain == 0) {
        return Hearing::Hidden;
    }
    const wire::AddRadio& cca = radio.settings();
    double least_dbm = signal.channel == channel ? cca.senses_frames_dbm : cca.senses_energy_dbm;
    double margin_db = ToDb(signal.InBandMilliwatts(channel) * gain) - least_dbm;
    return margin_db < 0 ? Hearing::Hidden : margin_db < cca.cca_doubt_db ? Hearing::Unknown : Hearing::Heard;
}

void Culprits::Blame(Signal& frame, size_t settled_early) {
    bool has_overlaps = false;
    for (size_t index = 0; index < frame.outcomes.size(); index++) {
        Outcome& outcome = frame.outcomes[index];
        if (outcome.fate != Fate::Collided && outcome.fate != Fate::Interfered) {
            continue;
        }
        if (!std::exchange(has_overlaps, true)) {
            GatherOverlaps(frame);
        }
        const Suspects suspects = SuspectsAt(outcome.node);
        Overlap* culprit = suspects.own; // if it left off receiving in order to send
        if (outcome.fate == Fate::Interfered) {
            culprit = suspects.interferer;
        } else if (index >= settled_early) {
            culprit = suspects.frame;
        } else if (index < frame.settled_at_start &&
                   (!culprit || culprit->signal->start_ns > frame.start_ns + kLongestRampUpNs)) {
            bool was_drowned = outcome.sinr < kLockSinr;
            culprit = suspects.locked_on ? suspects.locked_on : was_drowned ? suspects.frame : culprit;
        }
        if (culprit) {
            outcome.culprit = Name(*culprit, frame);
        } else if (outcome.fate == Fate::Collided) { // it was turning around, before or after a frame
            outcome.culprit.who = outcome.node;
        }
    }
}

void Culprits::GatherOverlaps(const Signal& frame) {
    overlaps_.clear();
    auto gather = [&](const Signal& other) {
        if (&other != &frame && LastsUntilNs(other) > frame.start_ns && other.start_ns < frame.EndNs()) {
            bool came_first = other.channel == frame.channel && other.number < frame.number;
            overlaps_.push_back({&other, other.InBandMilliwatts(frame.channel), came_first, {}});
        }
    };
    for (const auto& other : std::views::reverse(recent_.frames)) {
        if (other->start_ns + kLongestFrameNs < frame.start_ns) {
            break;
        }
        gather(*other);
    }
    for (const auto& other : recent_.interference) {
        gather(*other);
    }
}

// Frames come latest first, so the earliest is what remains in `own` and `locked_on`.
Culprits::Suspects Culprits::SuspectsAt(uint16_t node) {
    Suspects suspects;
    double frame_mw = 0, interferer_mw = 0;
    for (Overlap& overlap : overlaps_) {
        const Signal& other = *overlap.signal;
        if (other.sender && other.origin == node) {
            suspects.own = &overlap;
            continue;
        }
        double power_mw = overlap.in_band_mw * reach_.RoughGainAt(other, node);
        if (double& most_mw = other.sender ? frame_mw : interferer_mw; power_mw > most_mw) {
            most_mw = power_mw;
            (other.sender ? suspects.frame : suspects.interferer) = &overlap;
        }
        if (overlap.came_first && power_mw >= kLockSinr * radios_[node]->noise_mw()) {
            suspects.locked_on = &overlap;
        }
    }
    return suspects;
}

Culprit Culprits::Name(Overlap& culprit, const Signal& frame) const {
    if (!culprit.hearing) {
        culprit.hearing = HearingOf(*culprit.signal, *frame.sender, frame.channel);
    }
    return {culprit.signal->origin, *culprit.hearing, culprit.signal->number};
}

Culprit Culprits::KeptBusy(uint16_t node, uint64_t since_ns) const {
    const Radio& radio = *radios_.at(node);
    std::map<uint16_t, uint64_t> busy_ns;
    Culprit worst;
    uint64_t longest_ns = 0;
    for (const Signals* recent : {&recent_.frames, &recent_.interference}) {
        for (const auto& signal : *recent) {
            uint64_t from_ns = std::max(since_ns, signal->start_ns);
            uint64_t to_ns = std::min(NowNs(), LastsUntilNs(*signal));
            if (from_ns < to_ns && HearingOf(*signal, radio, radio.channel()) != Hearing::Hidden &&
                (busy_ns[signal->origin] += to_ns - from_ns) > longest_ns) {
                longest_ns = busy_ns[signal->origin];
                worst = {signal->origin, Hearing::Heard, signal->number};
            }
        }
    }
    return worst;
}
