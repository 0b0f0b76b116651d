#include "channel/medium.h"

#include <algorithm>

using wire::Fate;

Medium::Medium(const wire::OpenAir& settings) : settings_(settings) {}

void Medium::AddRx(ns3::Ptr<ns3::SpectrumPhy> phy) {
    const Radio& radio = *radios_.emplace_back(ns3::StaticCast<Radio>(phy));
    presences_.emplace_back();
    paths_.AddRadio(radio);
    reach_.AddRadio(radio);
}

void Medium::Wake(Radio& radio) {
    if (std::exchange(presences_[radio.node()].is_awake, true)) {
        return;
    }
    awake_.insert(std::ranges::upper_bound(awake_, radio.node()), radio.node());
    radio.ForgetSignals();
    for (const auto& signal : on_air_) {
        double gain = reach_.GainAt(*signal, radio.node());
        if (gain < 0) {
            continue;
        }
        if (std::ranges::find(signal->hearers, &radio) == signal->hearers.end()) {
            signal->hearers.push_back(&radio);
        }
        if (!signal->is_cut_short) {
            radio.Hear(*signal, gain);
        }
    }
}

// It stays among those awake until the next signal, as most radios are off for a moment around each frame.
void Medium::Doze(Radio& radio) {
    Presence& presence = presences_[radio.node()];
    if (presence.is_awake && !std::exchange(presence.is_dozing, true)) {
        dozers_.push_back(radio.node());
    }
    if (!std::exchange(presence.is_unrecorded, true)) {
        unrecorded_.push_back(radio.node());
    }
}

void Medium::DismissDozers() {
    for (uint16_t node : dozers_) {
        presences_[node].is_dozing = false;
        if (!radios_[node]->IsAwake()) {
            presences_[node].is_awake = false;
            awake_.erase(std::ranges::lower_bound(awake_, node));
        }
    }
    dozers_.clear();
}

void Medium::RecordSleeps() {
    std::ranges::sort(unrecorded_);
    std::erase_if(unrecorded_, [this](uint16_t node) {
        radios_[node]->RecordSleep();
        return !(presences_[node].is_unrecorded = radios_[node]->HasUnrecordedSleep());
    });
}

void Medium::FindHearers(const Signal& signal) {
    DismissDozers();
    found_.clear();
    auto try_node = [&](uint16_t node) __attribute__((always_inline)) {
        if (double gain = reach_.GainAt(signal, node); gain >= 0) {
            found_.emplace_back(ns3::PeekPointer(radios_[node]), gain);
            found_.back().first->Prefetch();
        }
    };
    if (!signal.sender || !paths_.is_listed() || paths_.LinksFrom(signal.origin).size() > awake_.size()) {
        if (constexpr size_t kManyRadios = 200; signal.sender && radios_.size() > kManyRadios) {
            paths_.Prefetch(signal.origin, awake_);
        }
        for (uint16_t node : awake_) {
            try_node(node);
        }
        return;
    }
    uint16_t last_target = wire::kNoNode;
    for (const Paths::Link& link : paths_.LinksFrom(signal.origin)) {
        if (std::exchange(last_target, link.target) != link.target && presences_[link.target].is_awake) {
            try_node(link.target);
        }
    }
}

inline Landing Medium::LandingOf(const Signal& frame, const Radio& radio, double gain) {
    Landing landing{gain, reach_.IsLostByItsLink(frame, radio.node()) ? Fate::TooWeak : Fate::Delivered};
    effects.Doom(frame, radio, landing);
    return landing;
}

void Medium::PassSleeper(Signal& frame, uint16_t node) {
    if (double gain = presences_[node].is_awake ? -1 : reach_.GainAt(frame, node); gain >= 0) {
        radios_[node]->Meet(frame, LandingOf(frame, *radios_[node], gain));
    }
}

void Medium::StartTx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) {
    auto frame = ns3::StaticCast<Signal>(parameters);
    paths_.Start(*frame);
    observer_->StartFrame(*frame);
    FindHearers(*frame);
    bool is_for_any = frame->is_broadcast || frame->is_for_stranger;
    frame->outcomes.reserve(is_for_any || frame->awaits_proof ? found_.size() : 0);
    Spread(frame);
    if (is_for_any && effects.HasBurstsFor(*frame)) { // a link's chain moves on while its receiver sleeps
        for (uint16_t node = 0; node < radios_.size(); node++) {
            PassSleeper(*frame, node);
        }
    } else if (frame->addressee != wire::kNoNode) {
        PassSleeper(*frame, frame->addressee);
    }
    frame->settled_at_start = frame->outcomes.size();
    effects.DropEnded(recent_);
}

void Medium::StartInterference(const ns3::Ptr<Signal>& signal) {
    FindHearers(*signal);
    Spread(signal);
}

void Medium::Spread(const ns3::Ptr<Signal>& signal) {
    if (!spare_hearers_.empty()) {
        signal->hearers = std::move(spare_hearers_.back());
        spare_hearers_.pop_back();
    }
    for (auto [radio, gain] : found_) {
        signal->hearers.push_back(radio);
        signal->landing = signal->sender ? LandingOf(*signal, *radio, gain) : Landing{gain};
        radio->StartRx(signal);
    }
    on_air_.push_back(signal);
    recent_.Add(signal);
    ScheduleEnd(*signal);
}

void Medium::ScheduleEnd(Signal& signal) {
    signal.end = ns3::Simulator::Schedule(ns3::TimeStep(signal.start_ns - NowNs()) + signal.duration,
                                          [this, &signal] { EndSignal(signal); });
}

void Medium::Amend(Signal& signal, Bytes psdu) {
    size_t size_before = signal.psdu.size();
    signal.psdu = psdu;
    if (psdu.size() != size_before) {
        ns3::Simulator::Remove(signal.end);
        signal.duration = ns3::TimeStep(AirtimeNs(psdu.size()));
        ScheduleEnd(signal);
    }
    if (Addressing addressing(psdu); std::exchange(signal.addressing, addressing) != addressing) {
        observer_->ReaddressFrame(signal);
    }
    for (Radio* hearer : signal.hearers) {
        hearer->PassOnAmendment(signal, psdu.size() < size_before);
    }
}

// Those who had locked on to it still wait for the length that its header gave.
void Medium::CutShort(Signal& signal) {
    constexpr uint8_t kNeverSent = 0xFF;
    signal.is_cut_short = true;
    signal.cut_ns = NowNs();
    signal.remains.assign(signal.psdu.begin(), signal.psdu.end());
    for (size_t index = 0; index < signal.psdu.size(); index++) {
        if (signal.start_ns + AirtimeNs(index + 1) > NowNs()) {
            bool is_last = index + 1 == signal.psdu.size(); // which must spoil the FCS even by itself
            signal.remains[index] = is_last ? uint8_t(~signal.psdu[index]) : kNeverSent;
        }
    }
    for (Radio* hearer : signal.hearers) {
        hearer->PassOnAmendment(signal, false);
        hearer->ForgetSignal(signal);
    }
}

void Medium::EndSignal(Signal& signal) {
    auto place = std::ranges::find(on_air_, &signal, [](const auto& each) { return ns3::PeekPointer(each); });
    ns3::Ptr<Signal> kept = *place;
    on_air_.erase(place);
    signal.end = {};
    size_t settled_early = signal.outcomes.size();
    for (Radio* hearer : signal.hearers) {
        hearer->EndRx(signal);
    }
    signal.hearers.clear();
    spare_hearers_.push_back(std::move(signal.hearers));
    if (!signal.sender) {
        return;
    }
    radios_[signal.origin]->EndTx(signal);
    culprits_.Blame(signal, settled_early);
    if (signal.is_broadcast) { // each becomes a row
        SortStrongestFirst(signal, 0, signal.settled_at_start);
        SortStrongestFirst(signal, settled_early, signal.outcomes.size());
    }
    observer_->EndFrame(kept);
}

void Medium::SortStrongestFirst(Signal& frame, size_t from, size_t until) const {
    static std::vector<std::pair<double, Outcome>> ranked;
    auto outcomes = std::span(frame.outcomes).subspan(from, until - from);
    ranked.clear();
    for (const Outcome& outcome : outcomes) {
        ranked.emplace_back(reach_.LeastPowerMilliwatts(frame, outcome.node), outcome);
    }
    std::ranges::sort(ranked, {}, [](const auto& each) { return std::pair(each.first, each.second.node); });
    std::ranges::transform(ranked, outcomes.begin(), [](const auto& each) { return each.second; });
}
