#include "channel/survey.h"

#include <algorithm>
#include <stdexcept>

#include "channel/error_curve.h"

namespace {

constexpr uint32_t kFullFrameBits = 127 * 8;
constexpr double kLeastDb = -30, kStepDb = 0.01;
constexpr int kSteps = 12'000; // up to 90 dB

double DbAt(int step) {
    return kLeastDb + step * kStepDb;
}

std::vector<double> SteadySuccess() {
    std::vector<double> success(kSteps);
    for (int step = 0; step < kSteps; step++) {
        double snr = FromDb(DbAt(step));
        success[step] = snr < kLockSinr ? 0 : SuccessRate(snr, kFullFrameBits);
    }
    return success;
}

// Element kSteps + k is the chance that fading adds k steps or more. Its gain is gamma distributed, with
// mean 1.
std::vector<double> FadingTail(double m) {
    std::vector<double> tail(2 * kSteps + 1);
    for (int index = 2 * kSteps - 1; index >= 0; index--) {
        double gain = FromDb((index - kSteps) * kStepDb);
        tail[index] = tail[index + 1] + std::exp(m * (std::log(gain) - gain + 1)); // its density over dB
    }
    std::ranges::transform(tail, tail.begin(), [all = tail[0]](double part) { return part / all; });
    return tail;
}

// Each rise of the steady curve counts with the chance that fading leaves the frame at or above it.
std::vector<double> FadedSuccess(double m) {
    std::vector<double> steady = SteadySuccess(), tail = FadingTail(m), success(kSteps);
    for (int step = 1; step < kSteps; step++) {
        double rise = steady[step] - steady[step - 1];
        for (int mean = 0; rise > 0 && mean < kSteps; mean++) {
            success[mean] += rise * tail[kSteps + step - mean];
        }
    }
    return success;
}

} // namespace

double Survey::SuccessAt(double mean_snr_db) {
    if (double m = medium_.settings().nakagami_m; success_.empty()) {
        success_ = m > 0 ? FadedSuccess(m) : SteadySuccess();
    }
    double place = std::clamp((mean_snr_db - kLeastDb) / kStepDb, 0.0, kSteps - 2.0);
    auto step = size_t(place);
    return std::min(std::lerp(success_[step], success_[step + 1], place - double(step)), 1.0);
}

std::vector<wire::Budget> Survey::Budgets(double least_snr_db, Bytes sides) {
    const auto& radios = medium_.radios();
    if (radios.empty() || sides.size() != radios.size()) {
        throw std::runtime_error("a survey does not fit the radios");
    }
    const Paths& paths = medium_.paths();
    bool is_listed = paths.is_listed();
    std::vector<uint16_t> targets;
    std::vector<Place> places;
    std::vector<double> noise_dbm;
    double most_power_dbm = -INFINITY;
    for (const auto& radio : radios) {
        places.push_back(radio->place());
        noise_dbm.push_back(ToDb(radio->noise_mw()));
        most_power_dbm = std::max<double>(most_power_dbm, radio->settings().tx_power_dbm);
        if (sides[radio->node()] & 2) {
            targets.push_back(radio->node());
        }
    }
    const Propagation& propagation = paths.propagation;
    double range_m = propagation.RangeM(most_power_dbm - std::ranges::min(noise_dbm) - least_snr_db);

    std::vector<wire::Budget> budgets;
    for (const auto& radio : radios) {
        uint16_t source = radio->node();
        auto add = [&](uint16_t target, double loss_db, float delivery_ratio) {
            double snr_db = radio->settings().tx_power_dbm - loss_db - noise_dbm[target];
            if (snr_db > least_snr_db) {
                double frame_loss = 1 - delivery_ratio * SuccessAt(snr_db);
                budgets.push_back({source, target, float(loss_db), float(snr_db), float(frame_loss)});
            }
        };
        if (!(sides[source] & 1)) {
            continue;
        }
        if (is_listed) {
            for (const Paths::Link& link : paths.LinksFrom(source)) {
                if (sides[link.target] & 2 &&
                    &link == paths.LinkBetween(source, link.target, radio->settings().channel)) {
                    add(link.target, link.loss_db, link.delivery_ratio);
                }
            }
            continue;
        }
        for (uint16_t target : targets) {
            const ns3::Vector &from = places[source].position_m, &to = places[target].position_m;
            if (target != source && std::abs(from.x - to.x) <= range_m &&
                std::abs(from.y - to.y) <= range_m) {
                add(target, propagation.LossDb(places[source], places[target]), 1);
            }
        }
    }
    return budgets;
}
