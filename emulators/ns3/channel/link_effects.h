#pragma once

#include <map>
#include <vector>

#include "channel/frame_signal.h"

// The attenuation and the loss that a scenario injects on chosen links.
class LinkEffects {
public:
    void Add(uint64_t start_ns, const wire::AddLinkEffect& settings, Bytes sides);
    void DropEnded();
    // Lowers the frame's gain towards that radio, and marks it if it is to be lost there.
    void Apply(Signal& signal, const Radio& target);

private:
    struct Effect {
        uint64_t start_ns;
        wire::AddLinkEffect settings;
        std::vector<uint8_t> sides;
        std::map<std::pair<uint16_t, uint16_t>, bool> lost_last;

        bool Covers(uint16_t source, uint16_t target) const;
        bool Loses(const Signal& signal, const Radio& target);
    };

    std::vector<Effect> effects_;
};
