#include "channel/link_effects.h"

#include "channel/draws.h"

void LinkEffects::Add(uint64_t start_ns, const wire::AddLinkEffect& settings, Bytes sides) {
    effects_.push_back(
        {start_ns, settings, FromDb(-settings.attenuation_db), {sides.begin(), sides.end()}, {}});
}

void LinkEffects::DropEnded(const RecentSignals& recent) {
    std::erase_if(effects_, [&](const Effect& effect) {
        uint64_t end_ns = effect.settings.end_ns;
        return end_ns <= NowNs() && (effect.gain == 1 || !recent.HasFrameIn(effect.start_ns, end_ns));
    });
}

bool LinkEffects::HasBurstsFor(const Signal& frame) const {
    return std::ranges::any_of(effects_, [&](const Effect& effect) {
        return effect.settings.burst_frames != 0 && effect.ActsOn(frame);
    });
}

bool LinkEffects::Effect::Covers(const Signal& frame, uint16_t target) const {
    auto goes = [&](uint16_t from, uint16_t to) { return sides[from] & 1 && sides[to] & 2; };
    return ActsOn(frame) &&
           (goes(frame.origin, target) || (settings.both_ways && goes(target, frame.origin)));
}

// With bursts, a Gilbert-Elliott chain that loses all in its bad state and none in its good one.
bool LinkEffects::Effect::Loses(const Signal& signal, const Radio& target) {
    double rate = settings.loss_rate;
    double draw = DrawUniform(
        {settings.seed, signal.sender->settings().seed, target.settings().seed, signal.sender_count});
    // A frame that is only overheard must not use up a burst.
    if (settings.burst_frames == 0 || !signal.MayBeFor(target.node())) {
        return draw < rate;
    }
    double recovery = 1 / settings.burst_frames;
    auto [state, is_first] = lost_last.try_emplace({signal.sender->node(), target.node()});
    double chance = is_first ? rate : state->second ? 1 - recovery : recovery * rate / (1 - rate);
    return state->second = draw < chance;
}
