#include "channel/error_curve.h"

#include <ns3/lr-wpan-error-model.h>

#include "channel/physics.h"

double SuccessRate(double sinr, uint32_t bits) {
    static const auto model = ns3::CreateObject<ns3::lrwpan::LrWpanErrorModel>();
    constexpr double kErrorFreeSinr = 5; // the bit error rate is below 1e-21, which rounds away
    return sinr > kErrorFreeSinr ? 1 : model->GetChunkSuccessRate(sinr, bits);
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
