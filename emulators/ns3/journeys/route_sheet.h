#pragma once

#include "journeys/cargo.h"
#include "journeys/packet.h"

namespace journeys {

// Adds up the hops of the packets that carried one message, into its rows of the journeys table.
class RouteSheet {
public:
    // `made_ns` is when the packet's origin had the message. A multicast counts only on its way to `target`,
    // and from there to `missed_by`.
    void Add(const Packet& packet, const Piece& piece, uint16_t member, uint64_t made_ns,
             uint16_t target = kNoNode, uint16_t missed_by = kNoNode);
    void Write(std::vector<wire::Hop>& rows) const;

private:
    using Ranges = std::vector<std::pair<uint32_t, uint32_t>>;

    struct Line {
        wire::Hop hop;
        uint32_t whole_bytes;
        Ranges arrived; // of the message's bytes
    };

    static void Cover(Ranges& ranges, uint32_t from, uint32_t until);
    static bool CoversAll(const Ranges& ranges, uint32_t whole_bytes);
    void AddHop(const Packet& packet, const Piece& piece, wire::Hop hop, uint64_t until_ns);

    std::vector<Line> lines_;
};

} // namespace journeys
