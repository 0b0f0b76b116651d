#pragma once

#include "channel/draws.h"
#include "channel/link_effects.h"
#include "channel/paths.h"

// How strongly a signal comes to each radio. The answer is the same whenever it is asked for, so nothing
// needs to be noted for the radios that sleep.
class Reach {
public:
    Reach(const wire::OpenAir& settings, const Paths& paths, const LinkEffects& effects)
        : nakagami_m_(settings.nakagami_m), paths_(paths), effects_(effects) {}

    void AddRadio(const Radio& radio) {
        // A signal 20 dB below a receiver's noise would raise that noise by 0.04 dB, and is dropped.
        floors_mw_.push_back(FromDb(-20) * radio.noise_mw());
        seeds_.push_back(radio.settings().seed);
    }

    // With fading and injected attenuation. Negative if the signal is below that radio's floor.
    [[gnu::always_inline]] double GainAt(const Signal& signal, uint16_t node) const {
        constexpr double kMostPowerMilliwatts = 100, kBelowFloor = -1;
        if (!signal.sender) {
            double gain = (*signal.gains)[node];
            return signal.power_mw * gain >= floors_mw_[node] ? gain : kBelowFloor;
        }
        double gain = paths_.Of(signal, node).gain;
        if (!(floors_mw_[node] / gain <= std::min(signal.power_mw, kMostPowerMilliwatts))) {
            return kBelowFloor;
        }
        return nakagami_m_ > 0 || !effects_.empty() ? Vary(gain, signal, node) : gain;
    }

    // Enough to explain a loss. It is 0 below the floor.
    float RoughGainAt(const Signal& signal, uint16_t node) const {
        return float(std::max(GainAt(signal, node), 0.0));
    }

    // What the sender needs to rise above that radio's floor.
    double LeastPowerMilliwatts(const Signal& frame, uint16_t node) const {
        return floors_mw_[node] / paths_.Of(frame, node).gain;
    }

    bool IsLostByItsLink(const Signal& frame, uint16_t node) const {
        float delivery_ratio = paths_.is_listed() ? paths_.Of(frame, node).delivery_ratio : 1;
        return delivery_ratio < 1 && DrawUniform({KeyOf(kTraceLoss, frame, node)}) >= delivery_ratio;
    }

private:
    [[gnu::noinline]] double Vary(double gain, const Signal& frame, uint16_t node) const {
        if (nakagami_m_ > 0) {
            gain *= DrawFading(nakagami_m_, KeyOf(kFading, frame, node));
        }
        return effects_.Attenuate(gain, frame, node);
    }

    uint64_t KeyOf(Purpose purpose, const Signal& frame, uint16_t node) const {
        return Mix({purpose, seeds_[frame.origin], seeds_[node], frame.sender_count});
    }

    const double nakagami_m_;
    const Paths& paths_;
    const LinkEffects& effects_;
    std::vector<double> floors_mw_;
    std::vector<uint64_t> seeds_;
};
