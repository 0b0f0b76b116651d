#include "channel/error_curve.h"

#include <ns3/lr-wpan-error-model.h>

#include <array>
#include <bit>

#include "channel/physics.h"

namespace {

// A link that nothing disturbs has the same SINR for each frame, so the model's last answers are kept.
double BitSuccessRate(double sinr) {
    struct Answer {
        double sinr = -1, rate = 0;
    };
    constexpr int kIndexBits = 12;
    static const auto model = ns3::CreateObject<ns3::lrwpan::LrWpanErrorModel>();
    static std::array<Answer, 1 << kIndexBits> answers;
    Answer& answer = answers[std::bit_cast<uint64_t>(sinr) * 0x9E3779B97F4A7C15 >> (64 - kIndexBits)];
    if (answer.sinr != sinr) {
        answer = {sinr, model->GetChunkSuccessRate(sinr, 1)};
    }
    return answer.rate;
}

} // namespace

double SuccessRate(double sinr, uint32_t bits) {
    return sinr > kErrorFreeSinr || bits == 0 ? 1 : std::pow(BitSuccessRate(sinr), bits);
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
