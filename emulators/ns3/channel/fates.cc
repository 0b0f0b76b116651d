#include "channel/fates.h"

#include <algorithm>
#include <ranges>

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
    const Addressing& addressing = frame.addressing;
    uint16_t sender = frame.origin;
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
        Directory::Guess guess = directory.Find(frame);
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

void Fates::EndFrame(const ns3::Ptr<Signal>& frame) {
    if (frame->awaits_proof) {
        Hold(frame);
    } else if (frame->is_broadcast && !frame->outcomes.empty()) {
        for (const Outcome& outcome : frame->outcomes) {
            AddRow(*frame, outcome);
        }
    } else {
        AddRow(*frame, frame->addressee);
    }
    const Held* held = frame->addressing.is_ack ? AnsweredBy(*frame) : nullptr;
    if (held && held->acknowledged_by != kNoNode) {
        Settle(*held);
    }
}

void Fates::Hold(const ns3::Ptr<Signal>& frame) {
    queues_.resize(medium_.radios().size());
    Queue& queue = queues_[frame->origin];
    queue.held.push_back({frame, turns_++});
    if (!std::exchange(queue.is_listed, true)) {
        holders_.push_back(frame->origin);
    }
}

Fates::Held* Fates::AnsweredBy(const Signal& ack) {
    Radio::LastHeard heard = ack.sender->last_heard();
    if (heard.sender >= queues_.size()) {
        return nullptr;
    }
    for (Held& held : queues_[heard.sender].held | std::views::reverse) {
        if (held.frame->number == heard.number) {
            return held.frame->addressing.wants_ack ? &held : nullptr;
        }
    }
    return nullptr;
}

// The sender's earlier frames to that address were for the same node.
void Fates::Settle(Held acknowledged) {
    const Signal& frame = *acknowledged.frame;
    const Addressing& addressing = frame.addressing;
    uint16_t receiver = acknowledged.acknowledged_by;
    directory.NoteOwner(receiver, addressing.destination, addressing.destination_pan);
    directory.NoteExchange(frame.origin, receiver);
    std::erase_if(queues_[frame.origin].held, [&](const Held& held) {
        bool is_alike = held.frame->channel == frame.channel &&
                        held.frame->addressing.destination == addressing.destination &&
                        held.frame->addressing.destination_pan == addressing.destination_pan;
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
    Directory::Guess guess = directory.Find(frame);
    const Outcome* outcome = OutcomeAt(frame, guess.node);
    bool was_ignored = held.frame->addressing.wants_ack && outcome && outcome->fate == Fate::Delivered;
    return waited_s < kLongestWaitS && (!guess.is_sole || was_ignored);
}

uint16_t Fates::LikeliestReceiver(const Held& held) const {
    if (held.acknowledged_by != kNoNode) {
        return held.acknowledged_by;
    }
    Directory::Guess guess = directory.Find(*held.frame);
    return guess.is_near || held.frame->is_for_stranger ? guess.node : held.frame->addressee;
}

std::vector<wire::Arrival> Fates::Take(bool takes_all) {
    std::vector<Held> settled;
    std::erase_if(holders_, [&](uint16_t sender) {
        Queue& queue = queues_[sender];
        std::erase_if(queue.held, [&](const Held& held) {
            bool is_settled = takes_all || !MustWait(held);
            if (is_settled) {
                settled.push_back(held);
            }
            return is_settled;
        });
        return !(queue.is_listed = !queue.held.empty());
    });
    std::ranges::sort(settled, {}, &Held::turn);
    for (const Held& held : settled) {
        AddRow(*held.frame, LikeliestReceiver(held));
    }
    std::vector<wire::Arrival> rows(rows_);
    rows_.clear();
    return rows;
}

void Fates::AddRow(const Signal& frame, uint16_t receiver) {
    if (receiver == kNoNode) {
        AddRow(frame, {kNoNode, Fate::NoReceiver, {}, NAN, NAN});
    } else if (const Outcome* outcome = OutcomeAt(frame, receiver)) {
        AddRow(frame, *outcome);
    } else { // it was below that radio's floor, or that radio was off and not thought to be the one
        const Radio& radio = *medium_.radios()[receiver];
        double power_mw = medium_.MeanMilliwatts(frame, radio);
        power_mw = power_mw > 0 ? power_mw : NAN;
        double snr = power_mw / radio.noise_mw();
        AddRow(frame, {receiver, snr >= kLockSinr ? Fate::RadioOff : Fate::TooWeak, {}, power_mw, snr});
    }
}

void Fates::AddRow(const Signal& frame, const Outcome& outcome) {
    rows_.push_back({.time_ns = frame.start_ns,
                     .frame = frame.number,
                     .sender = frame.origin,
                     .receiver = outcome.node,
                     .channel = uint8_t(frame.channel),
                     .size_bytes = uint8_t(frame.psdu.size()),
                     .frame_type = uint8_t(frame.psdu.empty() ? 0 : frame.psdu[0] & 7),
                     .fate = outcome.fate,
                     .rssi_dbm = ToReportedDb(outcome.power_mw),
                     .sinr_db = ToReportedDb(outcome.sinr),
                     .culprit = outcome.culprit.who,
                     .culprit_frame = outcome.culprit.frame,
                     .hearing = outcome.culprit.hearing});
}
