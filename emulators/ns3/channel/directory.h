#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "channel/addressing.h"
#include "channel/frame_signal.h"

class Medium;

// Which node has which address. A node shows that by sending from an address, or by acknowledging a frame to
// it. Short addresses move, and nodes in different partitions, PANs or channels may have the same one.
class Directory {
public:
    struct Guess {
        uint16_t node = wire::kNoNode;
        bool is_near = false;  // it is on the frame's channel, and the sender reaches it or once did
        bool is_sole = false;  // no other node with that address is
        bool is_fixed = false; // the address is its own for good
    };

    explicit Directory(const Medium& medium) : medium_(medium) {}

    void Add(uint16_t node, uint64_t eui64, uint16_t fixed_short_address);
    // It is taken to be in the PAN that the node last sent from.
    void Tell(uint16_t node, uint16_t short_address) {
        NoteSource(node, {2, short_address}, owners_.at(node).pan);
    }
    // The node gives up its other addresses of that size.
    void NoteSource(uint16_t node, Address address, uint16_t pan);
    // The node keeps its other addresses: a new Thread router answers to its old one for a while.
    void NoteOwner(uint16_t node, Address address, uint16_t pan);
    void NoteExchange(uint16_t one, uint16_t other) { exchanges_ns_[PairOf(one, other)] = NowNs(); }

    Guess Find(const Signal& frame) const;

private:
    struct Claim {
        Address address;
        uint16_t pan = kAnyPan;
        uint64_t shown_ns = 0;
    };

    struct Owner {
        uint16_t pan = kAnyPan;
        std::vector<Claim> claims;
    };

    struct AddressHash {
        size_t operator()(Address address) const { return address.value; }
    };

    static uint32_t PairOf(uint16_t one, uint16_t other) {
        return uint32_t(std::min(one, other)) << 16 | std::max(one, other);
    }

    void Disown(uint16_t node, Address address);

    const Medium& medium_;
    std::vector<Owner> owners_;                                                 // by node
    std::unordered_map<Address, std::vector<uint16_t>, AddressHash> claimants_; // in order
    std::map<Address, uint16_t> fixed_;
    std::unordered_map<uint32_t, uint64_t> exchanges_ns_; // a pair's last acknowledged frame
};
