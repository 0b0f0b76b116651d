#pragma once

#include "channel/medium.h"

// A source of energy that is no frame. It keeps itself alive through its events, until its end.
class Interferer : public ns3::SimpleRefCount<Interferer> {
public:
    Interferer(Medium& medium, const wire::AddInterferer& settings, Bytes path_losses_db,
               std::span<const float> readings_dbm);

    void StartAt(uint64_t time_ns);

private:
    void EmitAt(uint64_t time_ns);
    void Emit();
    void Send(const Spectrum& spectrum, double power_dbm, uint64_t duration_ns);
    uint64_t WifiGapNs();
    double Draw();

    Medium& medium_;
    const wire::AddInterferer settings_;
    const std::span<const float> readings_dbm_;
    std::vector<float> path_losses_db_;
    std::shared_ptr<const std::vector<double>> gains_;
    uint64_t gains_layout_ = 0, start_ns_ = 0, draws_ = 0;
};
