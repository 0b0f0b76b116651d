#pragma once

#include <map>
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
    void Tell(uint16_t node, uint16_t short_address) { NoteSource(node, {2, short_address}, kAnyPan); }
    // The node gives up its other addresses of that size.
    void NoteSource(uint16_t node, Address address, uint16_t pan);
    // The node keeps its other addresses: a new Thread router answers to its old one for a while.
    void NoteOwner(uint16_t node, Address address, uint16_t pan);
    void NoteExchange(uint16_t one, uint16_t other) { exchanges_ns_[std::minmax(one, other)] = NowNs(); }

    Guess Find(const Signal& frame, const Addressing& addressing) const;

private:
    struct Claim {
        uint16_t pan = kAnyPan;
        uint64_t shown_ns = 0;
    };

    const Medium& medium_;
    std::map<Address, std::map<uint16_t, Claim>> claims_; // then by node
    std::vector<std::vector<Address>> addresses_;         // by node
    std::map<Address, uint16_t> fixed_;
    std::map<std::pair<uint16_t, uint16_t>, uint64_t> exchanges_ns_; // a pair's last acknowledged frame
};
