#include "channel/propagation.h"

#include <ns3/constant-position-mobility-model.h>
#include <ns3/double.h>
#include <ns3/itu-r-1238-propagation-loss-model.h>
#include <ns3/mobility-building-info.h>

#include "channel/draws.h"

using ns3::CreateObjectWithAttributes;
using ns3::DoubleValue;

namespace {

constexpr double kBandCentreHz = 2.4425e9; // no channel's loss is more than 0.14 dB from this one's

double CellsApart(double from_m, double to_m, double cell_m) {
    return std::abs(std::floor(from_m / cell_m) - std::floor(to_m / cell_m));
}

} // namespace

Propagation::Propagation(const wire::OpenAir& settings) : settings_(settings) {
    for (auto& end : ends_) {
        end = ns3::CreateObject<ns3::ConstantPositionMobilityModel>();
        end->AggregateObject(ns3::CreateObject<ns3::MobilityBuildingInfo>());
    }
    if (settings.propagation == wire::Propagation::Friis) {
        model_ = CreateObjectWithAttributes<ns3::FriisPropagationLossModel>("Frequency",
                                                                            DoubleValue(kBandCentreHz));
    } else if (settings.propagation == wire::Propagation::Indoor) {
        model_ = ns3::CreateObject<ns3::ItuR1238PropagationLossModel>();
        model_->SetAttribute("Frequency", DoubleValue(kBandCentreHz));
        building_ = ns3::CreateObject<ns3::Building>();
        building_->SetBuildingType(ns3::Building::BuildingType_t(settings.building));
        building_->SetNFloors(255);
    } else {
        model_ = CreateObjectWithAttributes<ns3::LogDistancePropagationLossModel>(
            "Exponent", DoubleValue(settings.exponent), "ReferenceLoss",
            DoubleValue(settings.reference_loss_db));
    }
}

double Propagation::LossDb(const Place& from, const Place& to) const {
    double loss_db = building_ ? WallsAndFloorsDb(from.position_m, to.position_m) : 0;
    if (settings_.shadowing_db > 0) {
        loss_db += settings_.shadowing_db * DrawShadowing(from.seed, to.seed);
    }
    return loss_db + DistanceLossDb(ns3::CalculateDistance(from.position_m, to.position_m));
}

double Propagation::RangeM(double loss_db) const {
    constexpr double kBeyondAnyLayoutM = 1e7;
    if (building_) {
        WallsAndFloorsDb({}, {}); // on one floor, the loss is least
    }
    double range_m = 1;
    while (range_m < kBeyondAnyLayoutM &&
           DistanceLossDb(range_m) - kMostShadowingDraw * settings_.shadowing_db <= loss_db) {
        range_m *= 1.1;
    }
    return range_m;
}

double Propagation::DistanceLossDb(double distance_m) const {
    constexpr double kNearestM = 1; // none of the models holds closer
    ends_[1]->SetPosition({std::max(distance_m, kNearestM), 0, 0});
    return -model_->CalcRxPower(0, ends_[0], ends_[1]);
}

// Sets the floors for the model, and counts the walls as ns-3's HybridBuildingsPropagationLossModel does.
double Propagation::WallsAndFloorsDb(const ns3::Vector& from, const ns3::Vector& to) const {
    double floors = std::min(CellsApart(from.z, to.z, settings_.floor_height_m), 254.0);
    ends_[0]->GetObject<ns3::MobilityBuildingInfo>()->SetIndoor(building_, 1, 1, 1);
    ends_[1]->GetObject<ns3::MobilityBuildingInfo>()->SetIndoor(building_, uint8_t(1 + floors), 1, 1);
    double walls =
        CellsApart(from.x, to.x, settings_.room_x_m) + CellsApart(from.y, to.y, settings_.room_y_m);
    return walls * settings_.wall_loss_db;
}
