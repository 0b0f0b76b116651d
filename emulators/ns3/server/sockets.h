// Between the workloads' types and ns-3's.
#pragma once

#include <ns3/inet6-socket-address.h>
#include <ns3/packet.h>

#include <vector>

extern "C" {
#include "workloads/core/net.h"
}

inline ns3::Inet6SocketAddress SocketAddress(const net_peer_t& peer) {
    return {ns3::Ipv6Address::Deserialize(peer.address), peer.port};
}

inline net_peer_t Peer(const ns3::Address& address) {
    auto socket_address = ns3::Inet6SocketAddress::ConvertFrom(address);
    net_peer_t peer{{}, socket_address.GetPort()};
    socket_address.GetIpv6().GetBytes(peer.address);
    return peer;
}

inline std::vector<uint8_t> Content(const ns3::Packet& packet) {
    std::vector<uint8_t> bytes(packet.GetSize());
    packet.CopyData(bytes.data(), packet.GetSize());
    return bytes;
}
