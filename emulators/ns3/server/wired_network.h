#pragma once

#include <functional>
#include <map>

#include "node_host.h"
#include "server/route_table.h"

extern "C" {
#include "console/framing.h"
}

// What joins the border routers and the server. A border router's packets cross its console, where this picks
// them out before the controller sees them. Routes are chosen next to the border routers, and the server's
// distance lies beyond that.
class WiredNetwork {
public:
    using Packet = std::vector<uint8_t>;

    WiredNetwork(const wire::AddServer& settings, Link& controller, std::function<void(Bytes)> to_server);

    // Without a host, the controller carries its frames.
    void AddBorderRouter(uint16_t node, NodeHost* host);
    bool ReadsConsoleOf(uint16_t node) const;
    // Returns whether any of it was for the controller.
    bool ReadBorderRouter(uint16_t node, uint64_t time_ns, Bytes output);
    void SendFromServer(uint64_t time_ns, Bytes packet);

    // Only the counts depend on it.
    void NotePower(const Received& change);
    void ReportCounts();

private:
    struct Port {
        NodeHost* host;
        frame_reader_t reader{};
        std::vector<uint8_t> unfinished_frame{};
        bool is_off = false;
        uint64_t packets_in = 0, packets_out = 0;
    };

    void TakeFrame(uint16_t node, uint8_t kind, Packet body);
    void Route(uint16_t from, Packet packet);
    void PassToServer(const Packet& packet);
    void PassToBorderRouter(uint16_t from, uint16_t node, const Packet& packet);
    void Write(uint16_t node, uint8_t kind, Bytes body);

    Link& controller_;
    const std::function<void(Bytes)> to_server_;
    const uint64_t server_distance_ns_;
    const IpAddress server_address_;
    std::map<uint16_t, Port> ports_;
    RouteTable routes_;
};
