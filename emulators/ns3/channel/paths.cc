#include "channel/paths.h"

#include <ns3/constant-velocity-mobility-model.h>

namespace {

// Up to here, all gains take 8 MB. Beyond it, those between two nodes that mostly sleep are not kept.
constexpr size_t kMostRadiosWithAllRows = 1024;
// Longer than a sleepy node listens while it looks for a parent.
constexpr uint64_t kSteadyAfterNs = 10'000'000'000;

std::pair<uint16_t, uint8_t> OrderOf(const Paths::Link& link) {
    return {link.target, link.channel};
}

} // namespace

Paths::Paths(const wire::OpenAir& settings, const std::vector<ns3::Ptr<Radio>>& radios,
             const RecentSignals& recent)
    : propagation(settings), is_listed_(settings.propagation == wire::Propagation::Links), radios_(radios),
      recent_(recent) {}

void Paths::AddRadio(const Radio& radio) {
    links_.emplace_back();
    rows_.emplace_back();
    places_.push_back(radio.place());
}

void Paths::Start(Signal& frame) {
    ApplyDueLinkStates();
    for (uint16_t node : movers_) {
        Pin(frame, node);
    }
}

void Paths::AddLinkStates(const std::vector<wire::LinkState>& states) {
    coming_states_.insert(coming_states_.end(), states.begin(), states.end());
    ApplyDueLinkStates();
}

void Paths::ApplyDueLinkStates() {
    for (; !coming_states_.empty() && coming_states_.front().time_ns <= NowNs(); coming_states_.pop_front()) {
        const wire::LinkState& state = coming_states_.front();
        if (std::max(+state.source, +state.target) >= int(radios_.size())) {
            throw std::runtime_error("a link has an end that is no radio");
        }
        if (state.source == state.target) {
            continue;
        }
        recent_.ForEachFrame([&](Signal& frame) {
            if (frame.origin == state.source) {
                Pin(frame, state.target);
            }
        });
        Link link{state.target, state.channel, state.delivery_ratio, state.path_loss_db,
                  FromDb(-state.path_loss_db)};
        std::vector<Link>& links = links_[state.source];
        auto place = std::ranges::lower_bound(links, OrderOf(link), {}, OrderOf);
        if (place != links.end() && OrderOf(*place) == OrderOf(link)) {
            *place = link;
        } else {
            links.insert(place, link);
        }
    }
}

const Paths::Link* Paths::LinkBetween(uint16_t source, uint16_t target, int channel) const {
    const std::vector<Link>& links = links_[source];
    const Link* found = nullptr;
    for (auto link = std::ranges::lower_bound(links, target, {}, &Link::target);
         link != links.end() && link->target == target && link->channel <= channel; ++link) {
        found = link->channel == 0 || link->channel == channel ? &*link : found;
    }
    return found;
}

double Paths::WorkOut(uint16_t source, uint16_t target) const {
    double gain = source == target ? 0 : FromDb(-propagation.LossDb(PlaceOf(source), PlaceOf(target)));
    if (IsMoving(source) || IsMoving(target)) {
        return gain;
    }
    for (uint16_t node : {source, target}) {
        if (!rows_[source] && !rows_[node] && DeservesRow(node)) {
            rows_[node] = std::make_unique_for_overwrite<double[]>(radios_.size());
            std::fill_n(rows_[node].get(), radios_.size(), kUnknown);
        }
    }
    if (double* kept = Kept(source, target)) {
        *kept = gain;
    }
    return gain;
}

bool Paths::DeservesRow(uint16_t node) const {
    return radios_.size() <= kMostRadiosWithAllRows || radios_[node]->OnForNs() > kSteadyAfterNs;
}

Path Paths::Pinned(const Signal& frame, uint16_t target) const {
    auto pin = std::ranges::lower_bound(frame.pins, target, {}, &Signal::Pin::node);
    if (pin != frame.pins.end() && pin->node == target) {
        return pin->path;
    }
    if (frame.sent_from) {
        return {FromDb(-propagation.LossDb(*frame.sent_from, PlaceOf(target)))};
    }
    return Between(frame.origin, target, frame.channel);
}

void Paths::Pin(Signal& frame, uint16_t node) const {
    auto pin = std::ranges::lower_bound(frame.pins, node, {}, &Signal::Pin::node);
    if (pin != frame.pins.end() && pin->node == node) {
        return;
    }
    frame.pins.insert(pin, {node, Of(frame, node)});
    if (node == frame.origin && !is_listed_) {
        frame.sent_from = std::make_unique<Place>(PlaceOf(node));
    }
}

void Paths::Unsettle(uint16_t node) {
    recent_.ForEachFrame([&](Signal& frame) { Pin(frame, node); });
    rows_[node].reset();
    for (const auto& row : rows_) {
        if (row) {
            row[node] = kUnknown;
        }
    }
}

void Paths::Move(uint16_t node, const wire::Move& move) {
    auto mobility = ns3::StaticCast<ns3::ConstantVelocityMobilityModel>(radios_.at(node)->GetMobility());
    ns3::Vector to(move.x_m, move.y_m, move.z_m), way = to - mobility->GetPosition();
    ns3::Time duration = ns3::TimeStep(move.end_ns - NowNs());
    auto arrive = [=, this] {
        mobility->SetPosition(to); // which also stops it
        places_[node].position_m = to;
        layout_++;
    };
    Unsettle(node);
    if (duration.IsZero()) {
        arrive();
        return;
    }
    double seconds = duration.GetSeconds();
    mobility->SetVelocity({way.x / seconds, way.y / seconds, way.z / seconds});
    movers_.insert(std::ranges::upper_bound(movers_, node), node);
    // A nanosecond early, so that it cannot stop a move that follows at once.
    ns3::Simulator::Schedule(duration - ns3::TimeStep(1), [=, this] {
        movers_.erase(std::ranges::lower_bound(movers_, node));
        arrive();
    });
}
