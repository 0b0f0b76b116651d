#include "channel/medium.h"

#include <ns3/constant-velocity-mobility-model.h>

#include <algorithm>
#include <limits>

#include "channel/addressing.h"
#include "channel/draws.h"

using wire::Fate;

namespace {

constexpr double kNoPath = std::numeric_limits<double>::infinity();

// A signal 20 dB below a receiver's noise would raise that noise by 0.04 dB, and is dropped.
const double kFloorOverNoise = FromDb(-20);

} // namespace

Medium::Medium(const wire::OpenAir& settings) : settings_(settings), propagation_(settings) {}

void Medium::AddRx(ns3::Ptr<ns3::SpectrumPhy> phy) {
    radios_.push_back(ns3::StaticCast<Radio>(phy));
    paths_.emplace_back();
}

void Medium::AddLinkStates(const std::vector<wire::LinkState>& states) {
    coming_states_.insert(coming_states_.end(), states.begin(), states.end());
    ApplyDueLinkStates();
}

void Medium::ApplyDueLinkStates() {
    for (; !coming_states_.empty() && coming_states_.front().time_ns <= NowNs(); coming_states_.pop_front()) {
        const wire::LinkState& state = coming_states_.front();
        if (std::max(+state.source, +state.target) >= int(radios_.size())) {
            throw std::runtime_error("a link has an end that is no radio");
        }
        links_[{+state.source, +state.target, +state.channel}] = {state.path_loss_db, state.delivery_ratio};
        paths_.at(state.source).channel = 0;
    }
}

void Medium::Move(uint16_t node, wire::Move move) {
    auto mobility = ns3::StaticCast<ns3::ConstantVelocityMobilityModel>(radios_.at(node)->GetMobility());
    ns3::Vector to(move.x_m, move.y_m, move.z_m), way = to - mobility->GetPosition();
    ns3::Time duration = ns3::TimeStep(move.end_ns - NowNs());
    auto arrive = [=, this] {
        mobility->SetPosition(to); // which also stops it
        layout_++;
    };
    if (duration.IsZero()) {
        arrive();
        return;
    }
    double seconds = duration.GetSeconds();
    mobility->SetVelocity({way.x / seconds, way.y / seconds, way.z / seconds});
    moving_++;
    // A nanosecond early, so that it cannot stop a move that follows at once.
    ns3::Simulator::Schedule(duration - ns3::TimeStep(1), [=, this] {
        moving_--;
        arrive();
    });
}

Medium::Quality Medium::QualityOf(const Radio& source, const Radio& target, int channel) const {
    if (&source == &target) {
        return {kNoPath};
    }
    if (settings_.propagation != wire::Propagation::Links) {
        return {propagation_.LossDb(source.place(), target.place())};
    }
    for (int listed : {channel, 0}) {
        if (auto found = links_.find({source.node(), target.node(), listed}); found != links_.end()) {
            return found->second;
        }
    }
    return {kNoPath};
}

std::vector<uint16_t> Medium::ListedTargets(uint16_t source) const {
    std::vector<uint16_t> targets;
    for (auto link = links_.lower_bound({source, 0, 0}); link != links_.end(); ++link) {
        auto [from, to, channel] = link->first;
        if (from != source) {
            break;
        }
        if (targets.empty() || targets.back() != to) {
            targets.push_back(to);
        }
    }
    return targets;
}

const std::vector<Medium::Path>& Medium::PathsFrom(const Radio& source, int channel) {
    ApplyDueLinkStates();
    Paths& paths = paths_[source.node()];
    uint64_t layout = Layout();
    if (paths.channel != channel || paths.layout != layout) {
        constexpr double kMostPowerMilliwatts = 100;
        paths = {channel, layout, {}};
        for (const auto& target : radios_) {
            auto [loss_db, delivery_ratio] = QualityOf(source, *target, channel);
            double gain = FromDb(-loss_db);
            double least_power_mw = kFloorOverNoise * target->noise_mw() / gain;
            if (least_power_mw <= kMostPowerMilliwatts) {
                paths.strongest_first.push_back(
                    {ns3::PeekPointer(target), gain, least_power_mw, delivery_ratio});
            }
        }
        std::ranges::stable_sort(paths.strongest_first, {}, &Path::least_power_mw);
    }
    return paths.strongest_first;
}

void Medium::StartTx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) {
    auto signal = ns3::StaticCast<Signal>(parameters);
    const auto& paths = PathsFrom(*signal->sender, signal->channel);
    observer_->StartFrame(*signal);
    effects.DropEnded();
    signal->origin = signal->sender->node();
    signal->hearers.reserve(paths.size());
    signal->reaches.reserve(paths.size());
    for (const Path& path : paths) {
        if (signal->power_mw < path.least_power_mw) {
            break;
        }
        ApplyPath(*signal, path);
        path.target->StartRx(parameters);
    }
    signal->settled_at_start = signal->outcomes.size();
    culprits_.Add(signal);
    signal->end = ns3::Simulator::Schedule(signal->duration, &Medium::EndSignal, this, signal);
}

void Medium::Amend(ns3::Ptr<Signal> signal, Bytes psdu) {
    auto before = std::exchange(signal->psdu, {psdu.begin(), psdu.end()});
    if (psdu.size() != before.size()) {
        ns3::Simulator::Remove(signal->end);
        signal->duration = ns3::TimeStep(AirtimeNs(psdu.size()));
        signal->end = ns3::Simulator::Schedule(ns3::TimeStep(signal->EndNs() - NowNs()), &Medium::EndSignal,
                                               this, signal);
    }
    if (Addressing(before) != Addressing(signal->psdu)) {
        observer_->ReaddressFrame(*signal);
    }
    for (Radio* hearer : signal->hearers) {
        hearer->PassOnAmendment(*signal, psdu.size() < before.size());
    }
}

void Medium::ApplyPath(Signal& signal, const Path& path) {
    signal.hearers.push_back(path.target);
    signal.gain = path.gain;
    signal.doom = Fate::Delivered;
    auto key = [&](Purpose purpose) {
        return Mix(
            {purpose, signal.sender->settings().seed, path.target->settings().seed, signal.sender_count});
    };
    if (settings_.nakagami_m > 0) {
        signal.gain *= DrawFading(settings_.nakagami_m, key(kFading));
    }
    if (path.delivery_ratio < 1 && DrawUniform({key(kTraceLoss)}) >= path.delivery_ratio) {
        signal.doom = Fate::TooWeak;
    }
    effects.Apply(signal, *path.target);
    signal.reaches.push_back({path.target->node(), signal.doomed_by, float(signal.gain)});
}

void Medium::StartInterference(ns3::Ptr<Signal> signal, const std::vector<double>& gains) {
    for (const auto& radio : radios_) {
        signal->gain = gains[radio->node()];
        if (signal->power_mw * signal->gain >= kFloorOverNoise * radio->noise_mw()) {
            signal->hearers.push_back(ns3::PeekPointer(radio));
            signal->reaches.push_back({radio->node(), wire::kNoNode, float(signal->gain)});
            radio->StartRx(signal);
        }
    }
    culprits_.Add(signal);
    ns3::Simulator::Schedule(signal->duration, &Medium::EndSignal, this, signal);
}

// Those who had locked on to it still wait for the length that its header gave.
void Medium::CutShort(Signal& signal) {
    constexpr uint8_t kNeverSent = 0xFF;
    signal.is_cut_short = true;
    signal.cut_ns = NowNs();
    signal.remains = signal.psdu;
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

void Medium::EndSignal(ns3::Ptr<Signal> signal) {
    signal->end = {}; // the event and the signal would keep each other alive
    size_t settled_early = signal->outcomes.size();
    for (Radio* hearer : signal->hearers) {
        hearer->EndFrame(*signal);
        hearer->ForgetSignal(*signal);
    }
    if (!signal->sender) {
        return;
    }
    radios_[signal->sender->node()]->EndFrame(*signal);
    culprits_.Blame(*signal, settled_early);
    observer_->EndFrame(signal);
}
