#include "channel/directory.h"

#include <algorithm>

#include "channel/medium.h"

void Directory::Add(uint16_t node, uint64_t eui64, uint16_t fixed_short_address) {
    addresses_.emplace_back();
    NoteOwner(node, {8, eui64}, kAnyPan);
    if (fixed_short_address != 0xFFFF) {
        fixed_[{2, fixed_short_address}] = node;
    }
}

void Directory::NoteSource(uint16_t node, Address address, uint16_t pan) {
    std::erase_if(addresses_.at(node), [&](Address former) {
        return former.size == address.size && former != address && claims_[former].erase(node);
    });
    NoteOwner(node, address, pan);
}

void Directory::NoteOwner(uint16_t node, Address address, uint16_t pan) {
    auto [claim, is_new] = claims_[address].try_emplace(node);
    if (is_new) {
        addresses_[node].push_back(address);
    }
    claim->second = {address.IsShort() && pan != kAnyPan ? pan : claim->second.pan, NowNs()};
}

Directory::Guess Directory::Find(const Signal& frame, const Addressing& addressing) const {
    if (auto fixed = fixed_.find(addressing.destination); fixed != fixed_.end()) {
        return {fixed->second, true, true, true};
    }
    auto claims = claims_.find(addressing.destination);
    if (claims == claims_.end()) {
        return {};
    }
    if (!addressing.destination.IsShort() && claims->second.size() == 1) {
        return {claims->second.begin()->first, true, true, true};
    }
    Guess guess;
    std::tuple<bool, uint64_t, uint64_t> best_rank;
    int near_count = 0;
    uint16_t sender = frame.sender->node(), pan = addressing.destination_pan;
    for (const auto& [node, claim] : claims->second) {
        if (node == sender || (pan != kAnyPan && claim.pan != kAnyPan && pan != claim.pan)) {
            continue;
        }
        const Radio& radio = *medium_.radios()[node];
        auto exchange = exchanges_ns_.find(std::minmax(sender, node));
        uint64_t exchange_ns = exchange == exchanges_ns_.end() ? 0 : exchange->second;
        bool is_near = radio.channel() == frame.channel &&
                       (exchange_ns || medium_.MeanMilliwatts(frame, radio) >= kLockSinr * radio.noise_mw());
        near_count += is_near;
        std::tuple rank{is_near, exchange_ns, claim.shown_ns};
        if (guess.node == wire::kNoNode || rank > best_rank) {
            guess = {node, is_near};
            best_rank = rank;
        }
    }
    guess.is_sole = near_count == 1;
    return guess;
}
