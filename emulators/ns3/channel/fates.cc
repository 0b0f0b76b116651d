#include "channel/fates.h"

#include <algorithm>

using wire::Fate;
using wire::kNoNode;

namespace {

constexpr uint64_t kSecondNs = 1'000'000'000;

// It bounds how late a row can be, and the memory that the waiting frames take.
constexpr uint64_t kLongestWaitS = 60;

const Outcome* OutcomeAt(const Signal& frame, uint16_t node) {
    auto found = std::ranges::find(frame.outcomes, node, &Outcome::node);
    return found == frame.outcomes.end() ? nullptr : &*found;
}

} // namespace

void Fates::StartFrame(Signal& frame) {
    Addressing addressing(frame.psdu);
    uint16_t sender = frame.sender->node();
    if (addressing.is_ack) {
        frame.addressee = frame.sender->last_heard().sender;
        if (Held* held = AnsweredBy(frame); !held) {
            directory.NoteExchange(sender, frame.addressee);
        } else if (held->acknowledged_by == kNoNode || held->frame->addressee == sender) {
            held->acknowledged_by = sender; // of two that answer, the sender's usual peer
        }
        return;
    }
    if (addressing.source.size) {
        directory.NoteSource(sender, addressing.source, addressing.source_pan);
    }
    frame.is_broadcast = addressing.IsBroadcast();
    if (!frame.is_broadcast) {
        Directory::Guess guess = directory.Find(frame, addressing);
        frame.addressee = guess.node;
        frame.is_for_stranger = !guess.is_near;
        frame.awaits_proof = !guess.is_fixed;
    }
}

void Fates::ReaddressFrame(Signal& frame) {
    frame.is_broadcast = frame.is_for_stranger = frame.awaits_proof = false;
    frame.addressee = kNoNode;
    StartFrame(frame);
}

void Fates::EndFrame(ns3::Ptr<Signal> frame) {
    if (frame->awaits_proof) {
        frame->hearers = std::vector<Radio*>();
        held_.push_back({frame, Addressing(frame->psdu)});
    } else if (frame->is_broadcast && !frame->outcomes.empty()) {
        for (const Outcome& outcome : frame->outcomes) {
            AddRow(*frame, outcome);
        }
    } else {
        AddRow(*frame, frame->addressee);
    }
    const Held* held = Addressing(frame->psdu).is_ack ? AnsweredBy(*frame) : nullptr;
    if (held && held->acknowledged_by != kNoNode) {
        Settle(*held);
    }
}

Fates::Held* Fates::AnsweredBy(const Signal& ack) {
    uint32_t number = ack.sender->last_heard().number;
    auto found = std::find_if(held_.rbegin(), held_.rend(),
                              [&](const Held& held) { return held.frame->number == number; });
    return found == held_.rend() || !found->addressing.wants_ack ? nullptr : &*found;
}

// The sender's earlier frames to that address were for the same node.
void Fates::Settle(Held acknowledged) {
    const Signal& frame = *acknowledged.frame;
    const Addressing& addressing = acknowledged.addressing;
    uint16_t receiver = acknowledged.acknowledged_by;
    directory.NoteOwner(receiver, addressing.destination, addressing.destination_pan);
    directory.NoteExchange(frame.sender->node(), receiver);
    std::erase_if(held_, [&](const Held& held) {
        bool is_alike = held.frame->sender == frame.sender && held.frame->channel == frame.channel &&
                        held.addressing.destination == addressing.destination &&
                        held.addressing.destination_pan == addressing.destination_pan;
        if (is_alike) {
            AddRow(*held.frame, receiver);
        }
        return is_alike;
    });
}

// It goes by whole seconds, so that no row depends on how often the run is sampled.
bool Fates::MustWait(const Held& held) const {
    const Signal& frame = *held.frame;
    uint64_t end_ns = frame.EndNs();
    uint64_t waited_s = NowNs() / kSecondNs - end_ns / kSecondNs;
    if (waited_s == 0 || NowNs() % kSecondNs || held.acknowledged_by != kNoNode) {
        return waited_s < kLongestWaitS;
    }
    Directory::Guess guess = directory.Find(frame, held.addressing);
    const Outcome* outcome = OutcomeAt(frame, guess.node);
    bool was_ignored = held.addressing.wants_ack && outcome && outcome->fate == Fate::Delivered;
    return waited_s < kLongestWaitS && (!guess.is_sole || was_ignored);
}

uint16_t Fates::LikeliestReceiver(const Held& held) const {
    if (held.acknowledged_by != kNoNode) {
        return held.acknowledged_by;
    }
    Directory::Guess guess = directory.Find(*held.frame, held.addressing);
    return guess.is_near || held.frame->is_for_stranger ? guess.node : held.frame->addressee;
}

std::vector<wire::Arrival> Fates::TakeSettled() {
    std::erase_if(held_, [&](const Held& held) {
        bool is_settled = !MustWait(held);
        if (is_settled) {
            AddRow(*held.frame, LikeliestReceiver(held));
        }
        return is_settled;
    });
    return std::exchange(rows_, {});
}

std::vector<wire::Arrival> Fates::TakeAll() {
    for (const Held& held : std::exchange(held_, {})) {
        AddRow(*held.frame, LikeliestReceiver(held));
    }
    return std::exchange(rows_, {});
}

void Fates::AddRow(const Signal& frame, uint16_t receiver) {
    if (receiver == kNoNode) {
        AddRow(frame, {kNoNode, Fate::NoReceiver, NAN, NAN});
    } else if (const Outcome* outcome = OutcomeAt(frame, receiver)) {
        AddRow(frame, *outcome);
    } else { // it was below that radio's floor, or that radio was off and not thought to be the one
        const Radio& radio = *medium_.radios()[receiver];
        double power_mw = medium_.MeanMilliwatts(frame, radio);
        power_mw = power_mw > 0 ? power_mw : NAN;
        double snr = power_mw / radio.noise_mw();
        AddRow(frame, {receiver, snr >= kLockSinr ? Fate::RadioOff : Fate::TooWeak, power_mw, snr});
    }
}

void Fates::AddRow(const Signal& frame, const Outcome& outcome) {
    rows_.push_back({.time_ns = frame.start_ns,
                     .frame = frame.number,
                     .sender = frame.sender->node(),
                     .receiver = outcome.node,
                     .channel = uint8_t(frame.channel),
                     .size_bytes = uint8_t(frame.psdu.size()),
                     .frame_type = uint8_t(frame.psdu.empty() ? 0 : frame.psdu[0] & 7),
                     .fate = outcome.fate,
                     .rssi_dbm = float(ToDb(outcome.power_mw)),
                     .sinr_db = float(ToDb(outcome.sinr)),
                     .culprit = outcome.culprit.who,
                     .culprit_frame = outcome.culprit.frame,
                     .hearing = outcome.culprit.hearing});
}
