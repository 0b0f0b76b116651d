#pragma once

#include <ns3/node.h>
#include <ns3/virtual-net-device.h>

#include <deque>

#include "node_host.h"

extern "C" {
#include "console/framing.h"
}

// The wired host. It runs the nodes' own workloads on ns-3's IPv6 and TCP, and takes the same commands.
// Its packets cross the border router's console, where this picks them out before the controller sees them.
class Server {
public:
    Server(uint16_t border_router, const wire::AddServer& settings, NodeHost& host, Link& controller);

    // There is only one, because the workloads keep their state in globals.
    static Server& Get() { return *instance_; }

    bool ReadsConsoleOf(uint16_t node) const { return node == border_router_ && !is_behind_board_; }
    ns3::Ptr<ns3::Node> node() const { return node_; }
    ns3::Ipv6Address address() const { return address_; }

    // Returns whether any of it was for the controller.
    bool ReadBorderRouter(const Received& output);
    // The packet leaves the border router at that time.
    void ReceiveAt(uint64_t time_ns, Bytes packet);
    void TypeAt(uint64_t time_ns, Bytes bytes);
    // Call it after the workloads have run.
    void Serve();

    void Print(Bytes bytes);
    int ReadByte();
    void SetAlarm(uint64_t at_ns);

private:
    bool SendPacket(ns3::Ptr<ns3::Packet> packet, const ns3::Address&, const ns3::Address&, uint16_t);
    void ReceivePacket(ns3::Ptr<ns3::Packet> packet);

    static inline Server* instance_;

    const uint16_t border_router_;
    const bool is_behind_board_;
    const uint64_t one_way_ns_;
    NodeHost& host_;
    Link& controller_;
    ns3::Ipv6Address address_;
    ns3::Ptr<ns3::Node> node_;
    ns3::Ptr<ns3::VirtualNetDevice> device_;

    frame_reader_t reader_{};
    std::vector<uint8_t> unfinished_frame_;
    std::deque<uint8_t> input_;
    ns3::EventId alarm_;
};
