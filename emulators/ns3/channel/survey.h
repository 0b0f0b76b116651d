#pragma once

#include "channel/medium.h"

// The link budgets, by which a run is planned.
class Survey {
public:
    explicit Survey(const Medium& medium) : medium_(medium) {}

    // `sides` has a byte for each node: 1 if it is a source, plus 2 if it is a target.
    std::vector<wire::Budget> Budgets(double least_snr_db, Bytes sides);

private:
    double SuccessAt(double mean_snr_db);

    const Medium& medium_;
    std::vector<double> success_; // of a full frame, at each step of the mean SNR
};
