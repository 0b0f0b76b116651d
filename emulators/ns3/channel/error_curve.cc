#include "channel/error_curve.h"

#include <ns3/lr-wpan-error-model.h>

#include <algorithm>
#include <array>
#include <bit>

#include "channel/physics.h"

namespace {

// The model's curve, in steps of a 64th of an octave. An SINR's leading bits tell its step.
class Steps {
public:
    Steps() {
        for (size_t step = 0; step < losses_.size(); step++) {
            double sinr = step ? std::bit_cast<double>((kLowest + step) << kFinerBits) : 0;
            losses_[step] = -std::log(SuccessRate(sinr, 1));
        }
    }

    // The least and the most that one bit at this SINR takes off the logarithm of the success rate.
    std::pair<double, double> LossAt(double sinr) const {
        uint64_t step = std::clamp(std::bit_cast<uint64_t>(sinr) >> kFinerBits, kLowest, kHighest) - kLowest;
        return {losses_[step + 1], losses_[step]};
    }

private:
    static constexpr int kFinerBits = 52 - 6;
    static constexpr uint64_t kLowest = std::bit_cast<uint64_t>(1.0 / 256) >> kFinerBits;
    static constexpr uint64_t kHighest = std::bit_cast<uint64_t>(kErrorFreeSinr) >> kFinerBits;

    std::array<double, kHighest - kLowest + 2> losses_;
};

} // namespace

double SuccessRate(double sinr, uint32_t bits) {
    static const auto model = ns3::CreateObject<ns3::lrwpan::LrWpanErrorModel>();
    return sinr > kErrorFreeSinr ? 1 : model->GetChunkSuccessRate(sinr, bits);
}

// The curve only rises, so the steps around each SINR decide all but the closest cases.
bool Survives(std::span<const Stretch> stretches, double draw) {
    constexpr double kRounding = 1e-6; // far more than the model's, over the bits of a frame
    static const Steps steps;
    double least_loss = -kRounding, most_loss = kRounding;
    for (auto [sinr, bits] : stretches) {
        auto [least, most] = steps.LossAt(sinr);
        least_loss += least * bits;
        most_loss += most * bits;
    }
    if (most_loss < 1 - draw) { // which is at most -log(draw)
        return true;
    }
    if (double bearable_loss = -std::log(draw); bearable_loss < least_loss || bearable_loss > most_loss) {
        return bearable_loss > most_loss;
    }
    double success_rate = 1;
    for (auto [sinr, bits] : stretches) {
        success_rate *= SuccessRate(sinr, bits);
    }
    return draw < success_rate;
}

double NoiseMilliwatts(double sensitivity_dbm) {
    static const double snr = [] {
        double low = 0.1, high = 5;
        while (high - low > 1e-9) {
            double middle = (low + high) / 2;
            (SuccessRate(middle, 20 * 8) < 0.99 ? low : high) = middle;
        }
        return high;
    }();
    return FromDb(sensitivity_dbm) / snr;
}
