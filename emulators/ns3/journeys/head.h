#pragma once

#include <optional>

#include "link.h"

namespace journeys {

// What the start of an IPv6 packet tells. Of a multicast in its tunnel, that is the inner packet's.
struct Head {
    static std::optional<Head> Read(Bytes bytes);

    uint64_t identity;     // the same at each node, and on the wire
    uint64_t conversation; // the same for both directions between two sockets
    bool is_tcp = false, is_multicast = false, is_tunnelled = false;
    bool is_upkeep = false; // Thread's management, SRP, or an ICMP error

    // Of the workloads' pings
    std::optional<uint16_t> echoed_flow;
    bool is_echo_reply = false;
    uint32_t echoed_sequence = 0;
};

} // namespace journeys
