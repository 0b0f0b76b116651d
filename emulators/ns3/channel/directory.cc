#include "channel/directory.h"

#include <algorithm>

#include "channel/medium.h"

void Directory::Add(uint16_t node, uint64_t eui64, uint16_t fixed_short_address) {
    owners_.emplace_back();
    NoteOwner(node, {8, eui64}, kAnyPan);
    if (fixed_short_address != 0xFFFF) {
        fixed_[{2, fixed_short_address}] = node;
    }
}

void Directory::NoteSource(uint16_t node, Address address, uint16_t pan) {
    Owner& owner = owners_.at(node);
    owner.pan = pan == kAnyPan ? owner.pan : pan;
    std::erase_if(owner.claims, [&](const Claim& former) {
        bool is_replaced = former.address.size == address.size && former.address != address;
        if (is_replaced) {
            Disown(node, former.address);
        }
        return is_replaced;
    });
    NoteOwner(node, address, pan);
}

void Directory::Disown(uint16_t node, Address address) {
    auto nodes = claimants_.find(address);
    std::erase(nodes->second, node);
    if (nodes->second.empty()) {
        claimants_.erase(nodes);
    }
}

void Directory::NoteOwner(uint16_t node, Address address, uint16_t pan) {
    std::vector<Claim>& claims = owners_[node].claims;
    auto claim = std::ranges::find(claims, address, &Claim::address);
    if (claim == claims.end()) {
        claim = claims.insert(claim, {address});
        std::vector<uint16_t>& nodes = claimants_[address];
        nodes.insert(std::ranges::upper_bound(nodes, node), node);
    }
    claim->pan = address.IsShort() && pan != kAnyPan ? pan : claim->pan;
    claim->shown_ns = NowNs();
}

Directory::Guess Directory::Find(const Signal& frame) const {
    const Addressing& addressing = frame.addressing;
    if (auto fixed = fixed_.find(addressing.destination); fixed != fixed_.end()) {
        return {fixed->second, true, true, true};
    }
    auto nodes = claimants_.find(addressing.destination);
    if (nodes == claimants_.end()) {
        return {};
    }
    if (!addressing.destination.IsShort() && nodes->second.size() == 1) {
        return {nodes->second[0], true, true, true};
    }
    Guess guess;
    std::tuple<bool, uint64_t, uint64_t> best_rank;
    int near_count = 0;
    uint16_t sender = frame.origin, pan = addressing.destination_pan;
    for (uint16_t node : nodes->second) {
        const Claim& claim =
            *std::ranges::find(owners_[node].claims, addressing.destination, &Claim::address);
        if (node == sender || (pan != kAnyPan && claim.pan != kAnyPan && pan != claim.pan)) {
            continue;
        }
        const Radio& radio = *medium_.radios()[node];
        auto exchange = exchanges_ns_.find(PairOf(sender, node));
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
