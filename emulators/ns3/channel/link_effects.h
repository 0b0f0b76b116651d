#pragma once

#include <map>
#include <vector>

#include "channel/radio.h"
#include "channel/recent_signals.h"

// The attenuation and the loss that a scenario injects on chosen links.
class LinkEffects {
public:
    void Add(uint64_t start_ns, const wire::AddLinkEffect& settings, Bytes sides);
    // An attenuation stays for as long as a frame that it has weakened.
    void DropEnded(const RecentSignals& recent);

    bool empty() const { return effects_.empty(); }

    double Attenuate(double gain, const Signal& frame, uint16_t target) const {
        for (const Effect& effect : effects_) {
            gain *= effect.Covers(frame, target) ? effect.gain : 1;
        }
        return gain;
    }

    // Marks the frame if it is to be lost there. Call it once, since it moves that link's chains on.
    void Doom(const Signal& frame, const Radio& target, Landing& landing) {
        for (Effect& effect : effects_) {
            if (effect.settings.loss_rate > 0 && effect.Covers(frame, target.node()) &&
                effect.Loses(frame, target)) {
                landing.doom = wire::Fate::InjectedLoss;
                landing.doomed_by = effect.settings.culprit;
            }
        }
    }

    // Whether the frame may move a chain on.
    bool HasBurstsFor(const Signal& frame) const;

private:
    struct Effect {
        uint64_t start_ns;
        wire::AddLinkEffect settings;
        double gain;
        std::vector<uint8_t> sides;
        std::map<std::pair<uint16_t, uint16_t>, bool> lost_last;

        bool ActsOn(const Signal& frame) const {
            return start_ns <= frame.start_ns && frame.start_ns < settings.end_ns;
        }
        bool Covers(const Signal& frame, uint16_t target) const;
        bool Loses(const Signal& signal, const Radio& target);
    };

    std::vector<Effect> effects_;
};
