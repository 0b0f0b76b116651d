// What is known of one IPv6 packet and its frames.
#pragma once

#include <algorithm>
#include <memory>

#include "channel/frame_signal.h"

namespace journeys {

using wire::kNoNode;
using wire::note::Reason;
using wire::note::Sending;

constexpr uint64_t kOneSecondNs = 1'000'000'000;
constexpr uint16_t kNoMember = 0xFFFF;

struct Attempts {
    uint32_t count = 0;
    uint32_t first_number = 0, last_number = 0; // in the capture
    uint64_t start_ns = 0, end_ns = 0;          // of the first, and of the last
};

// One frame from one node, with all its attempts.
struct Frame {
    void AddAttempt(const ns3::Ptr<Signal>& signal) {
        if (attempts.count++ == 0) {
            attempts.first_number = signal->number;
            attempts.start_ns = signal->start_ns;
        }
        attempts.last_number = signal->number;
        attempts.end_ns = signal->EndNs();
        if (is_broadcast || !is_taken) {
            signals.push_back(signal);
        }
    }
    void MarkTaken() {
        is_taken = true;
        if (!is_broadcast) {
            signals = std::vector<ns3::Ptr<Signal>>();
        }
    }
    bool EndsPacket() const { return end >= whole_bytes; }
    std::optional<Reason> RefusalBy(uint16_t receiver) const {
        auto found = std::ranges::find(refusals, receiver, [](const auto& refusal) { return refusal.first; });
        return found == refusals.end() ? std::nullopt : std::optional(found->second);
    }

    uint16_t node = kNoNode;
    uint16_t destination = 0;                      // as its header has it
    uint16_t to = kNoNode;                         // who took it, or else the air's guess
    uint16_t offset = 0, end = 0, whole_bytes = 0; // its part of the packet
    bool is_relayed = false;                       // the node holds it alone, so its failure stops no other
    bool is_broadcast = false, is_indirect = false;
    bool is_taken = false;                             // by the stack of `to`
    std::vector<std::pair<uint16_t, Reason>> refusals; // by the MAC of each of these nodes
    uint32_t mark = 0;
    Sending sending = Sending::Unfinished;
    uint64_t latest_ns = 0; // when it was built, or its last attempt ended, or it was given up
    Culprit kept_busy;
    Attempts attempts;
    std::vector<ns3::Ptr<Signal>> signals; // of the attempts, while they may have to explain a loss
    std::vector<ns3::Ptr<Signal>> lost_acks;
};

// A node has the packet, or its first fragment.
struct Visit {
    uint16_t node, from; // kNoNode at its origin
    uint8_t hops;
    bool is_by_wire;
    uint64_t time_ns;
};

struct Death {
    uint64_t time_ns;
    uint16_t node;
    Reason reason;
    const Frame* unless_taken = nullptr; // the frame that the node was sending
    bool is_of_a_part = false;           // the node had not got all of it, which may have a cause of its own
};

struct Packet {
    const Visit* VisitAt(uint16_t node) const {
        auto found = std::ranges::find(visits, node, &Visit::node);
        return found == visits.end() ? nullptr : &*found;
    }
    bool HasArrivedAt(uint16_t node) const { return std::ranges::count(arrivals, node); }

    uint64_t identity = 0, made_ns = 0, latest_ns = 0;
    uint16_t origin = kNoNode, member = kNoMember;
    bool is_multicast = false, is_upkeep = false;
    bool is_bulk = false; // it has a piece of a stream
    unsigned holders = 0; // buffers that it is in
    std::vector<Visit> visits;
    std::vector<uint16_t> arrivals; // the nodes that it was for, and that got it whole
    std::vector<std::unique_ptr<Frame>> frames;
    std::vector<Death> deaths;
    // What has become of it if nothing more is heard. Its time is when that would be sure.
    std::optional<Death> limbo;
};

using PacketPtr = std::shared_ptr<Packet>;

} // namespace journeys
