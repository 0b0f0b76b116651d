#pragma once

#include <deque>

#include "channel/radio.h"
#include "channel/recent_signals.h"

// The mean gain between any two radios, from the listed links or from where they stand.
//
// A gain is worked out when it is first asked for, which may be after a frame's start. So before one changes,
// it is pinned in the frames that may still be asked about.
class Paths {
public:
    struct Link {
        uint16_t target;
        uint8_t channel; // 0: all
        float delivery_ratio;
        double loss_db, gain;
    };

    Paths(const wire::OpenAir& settings, const std::vector<ns3::Ptr<Radio>>& radios,
          const RecentSignals& recent);

    void AddRadio(const Radio& radio);
    void AddLinkStates(const std::vector<wire::LinkState>& states);
    void Move(uint16_t node, const wire::Move& move);
    // Before anything is asked about the frame.
    void Start(Signal& frame);

    // As it is now.
    Path Between(uint16_t source, uint16_t target, int channel) const {
        if (!is_listed_) {
            const double* kept = Kept(source, target);
            return {kept && *kept != kUnknown ? *kept : WorkOut(source, target)};
        }
        const Link* link = LinkBetween(source, target, channel);
        return link ? Path{link->gain, link->delivery_ratio} : Path{0};
    }

    // As it was at the frame's start.
    Path Of(const Signal& frame, uint16_t target) const {
        return frame.pins.empty() ? Between(frame.origin, target, frame.channel) : Pinned(frame, target);
    }

    // On a large site the kept gains are seldom in the cache, and waiting for all at once is quicker.
    void Prefetch(uint16_t source, const std::vector<uint16_t>& targets) const {
        for (uint16_t target : targets) {
            __builtin_prefetch(Kept(source, target));
        }
    }

    bool is_listed() const { return is_listed_; }
    // In the order of their targets.
    const std::vector<Link>& LinksFrom(uint16_t source) const { return links_[source]; }
    const Link* LinkBetween(uint16_t source, uint16_t target, int channel) const;
    // Differs from its last value if a node may have moved since.
    uint64_t Layout() { return layout_ += movers_.size(); }

    const Propagation propagation;

private:
    static constexpr double kUnknown = -1;

    // The models give the same gain both ways, so either end's row will do.
    double* Kept(uint16_t source, uint16_t target) const {
        return rows_[source] ? &rows_[source][target] : rows_[target] ? &rows_[target][source] : nullptr;
    }

    double WorkOut(uint16_t source, uint16_t target) const;
    bool DeservesRow(uint16_t node) const;
    bool IsMoving(uint16_t node) const { return std::ranges::binary_search(movers_, node); }
    Place PlaceOf(uint16_t node) const { return IsMoving(node) ? radios_[node]->place() : places_[node]; }
    Path Pinned(const Signal& frame, uint16_t target) const;
    void Pin(Signal& frame, uint16_t node) const;
    void Unsettle(uint16_t node);
    void ApplyDueLinkStates();

    const bool is_listed_;
    const std::vector<ns3::Ptr<Radio>>& radios_;
    const RecentSignals& recent_;

    std::vector<std::vector<Link>> links_; // by source
    std::deque<wire::LinkState> coming_states_;

    mutable std::vector<std::unique_ptr<double[]>> rows_; // some nodes' gains to all the others
    std::vector<Place> places_;                           // where each last stood still
    std::vector<uint16_t> movers_;                        // in order, once for each move that is under way
    uint64_t layout_ = 0;
};
