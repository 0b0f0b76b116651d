#pragma once

#include <ns3/building.h>
#include <ns3/mobility-model.h>
#include <ns3/propagation-loss-model.h>

#include <array>

#include "link_messages.h"

// Where a radio or an interferer is, and the seed of its draws.
struct Place {
    ns3::Vector position_m;
    uint64_t seed;
};

// The mean loss between two places, by one of ns-3's models.
class Propagation {
public:
    explicit Propagation(const wire::OpenAir& settings);

    double LossDb(const Place& from, const Place& to) const;
    // No two places that are farther apart have so little loss, whatever their shadowing.
    double RangeM(double loss_db) const;

private:
    double DistanceLossDb(double distance_m) const;
    double WallsAndFloorsDb(const ns3::Vector& from, const ns3::Vector& to) const;

    const wire::OpenAir settings_;
    ns3::Ptr<ns3::PropagationLossModel> model_;
    ns3::Ptr<ns3::Building> building_;
    std::array<ns3::Ptr<ns3::MobilityModel>, 2> ends_; // ns-3's models take no bare positions
};
