#include "server/wired_network.h"

#include <ns3/simulator.h>

#include "channel/physics.h"
#include "trace/trace.h"

namespace {

constexpr uint64_t kLinkNs = wire::kLookaheadNs; // the least by which a node can be reached
constexpr size_t kHopLimitAt = 7, kDestinationAt = 24, kIpv6HeaderBytes = 40;
constexpr uint8_t kRealmLocalScope = 3;

bool IsForTheWire(uint8_t kind) {
    return kind == KIND_PACKET || kind == KIND_ROUTE_ADVERTISEMENT || kind == KIND_NEIGHBOUR_ADVERTISEMENT ||
           kind == KIND_NODE_NOT_FOUND;
}

template <typename T> T ReadAt(Bytes bytes, size_t at = 0) {
    T value{};
    std::memcpy(&value, bytes.data() + at, std::min(sizeof value, bytes.size() - at));
    return value;
}

template <typename Act> void ScheduleAt(uint64_t time_ns, Act act) {
    ns3::Simulator::Schedule(ns3::TimeStep(time_ns - NowNs()), std::move(act));
}

// For the follower. The server's distance lies before or after this.
void NoteWay(uint16_t from, uint16_t to, uint64_t takes_ns, Bytes packet) {
    constexpr size_t kHeadBytes = 72;
    struct [[gnu::packed]] {
        wire::note::PacketWired way;
        uint8_t head[kHeadBytes];
    } note{{from, to, takes_ns}, {}};
    size_t count = std::min(packet.size(), kHeadBytes);
    std::memcpy(note.head, packet.data(), count);
    trace_note(note.way.kKind, &note, sizeof note.way + count);
}

} // namespace

WiredNetwork::WiredNetwork(const wire::AddServer& settings, Link& controller,
                           std::function<void(Bytes)> to_server)
    : controller_(controller), to_server_(std::move(to_server)),
      server_distance_ns_(std::max(settings.rtt_ns / 2, kLinkNs) - kLinkNs),
      server_address_(std::to_array(settings.address)),
      routes_(settings.seed, [this](uint16_t node) { Write(node, KIND_NEIGHBOUR_SOLICITATION, {}); }) {}

void WiredNetwork::AddBorderRouter(uint16_t node, NodeHost* host) {
    ports_.emplace(node, Port{host});
}

bool WiredNetwork::ReadsConsoleOf(uint16_t node) const {
    auto port = ports_.find(node);
    return port != ports_.end() && port->second.host;
}

bool WiredNetwork::ReadBorderRouter(uint16_t node, uint64_t time_ns, Bytes output) {
    Port& port = ports_.at(node);
    frame_reader_t& reader = port.reader;
    std::vector<uint8_t> rest;
    for (uint8_t byte : output) {
        port.unfinished_frame.push_back(byte);
        if (framing_read(&reader, byte) == READ_WHOLE_FRAME && IsForTheWire(reader.content[0])) {
            ScheduleAt(time_ns + kLinkNs,
                       [this, node, kind = reader.content[0],
                        body = Packet(reader.content + sizeof(header_t), reader.content + reader.size)] {
                           TakeFrame(node, kind, body);
                       });
            port.unfinished_frame.clear();
        } else if (!reader.inside) {
            rest.insert(rest.end(), port.unfinished_frame.begin(), port.unfinished_frame.end());
            port.unfinished_frame.clear();
        } else if (byte == CONSOLE_FRAME_START) {
            port.unfinished_frame = {byte}; // the one before was cut off by a reset
        }
    }
    if (!rest.empty()) {
        controller_.Send(node, time_ns, wire::ConsoleOutput{}, rest);
    }
    return !rest.empty();
}

void WiredNetwork::SendFromServer(uint64_t time_ns, Bytes packet) {
    ScheduleAt(time_ns + server_distance_ns_,
               [this, copy = Packet(packet.begin(), packet.end())] { Route(wire::kServerNode, copy); });
}

void WiredNetwork::TakeFrame(uint16_t node, uint8_t kind, Packet body) {
    if (kind == KIND_PACKET) {
        ports_.at(node).packets_out++;
        Route(node, std::move(body));
    } else if (kind == KIND_ROUTE_ADVERTISEMENT) {
        routes_.OnRouteAdvertisement(node, ReadAt<route_advertisement_t>(body));
    } else if (kind == KIND_NEIGHBOUR_ADVERTISEMENT) {
        routes_.OnNeighbourAdvertisement(node);
    } else {
        routes_.OnNodeNotFound(node, ReadAt<IpAddress>(body));
    }
}

// A lone border router is a static route: it gets all of the server's packets, and the server all of its.
void WiredNetwork::Route(uint16_t from, Packet packet) {
    if (packet.size() < kIpv6HeaderBytes) {
        return;
    }
    const auto destination = ReadAt<IpAddress>(packet, kDestinationAt);
    const bool is_servers = from == wire::kServerNode, is_multicast = destination[0] == 0xFF;
    if (is_multicast ? (destination[1] & 0xF) < kRealmLocalScope : destination[0] == 0xFE) {
        return; // such as the server's search for routers
    }
    if (!is_servers && (ports_.size() == 1 || destination == server_address_)) {
        NoteWay(from, wire::kServerNode, server_distance_ns_, packet);
        PassToServer(packet);
    } else if (ports_.size() == 1) {
        PassToBorderRouter(from, ports_.begin()->first, packet);
    } else if (!is_servers && packet[kHopLimitAt]-- <= 1) {
        NoteWay(from, wire::kNoNode, 0, packet);
    } else if (is_multicast) {
        for (uint16_t node : routes_.MulticastForwarders()) {
            if (node != from) {
                PassToBorderRouter(from, node, packet);
            }
        }
    } else if (auto node = routes_.NextHop(destination)) {
        PassToBorderRouter(from, *node, packet);
    } else {
        NoteWay(from, wire::kNoNode, 0, packet);
    }
}

void WiredNetwork::PassToServer(const Packet& packet) {
    ScheduleAt(NowNs() + server_distance_ns_, [this, packet] { to_server_(packet); });
}

void WiredNetwork::PassToBorderRouter(uint16_t from, uint16_t node, const Packet& packet) {
    NoteWay(from, node, kLinkNs, packet);
    Port& port = ports_.at(node);
    port.packets_in += !port.is_off;
    Write(node, KIND_PACKET, packet);
}

void WiredNetwork::Write(uint16_t node, uint8_t kind, Bytes body) {
    header_t header{kind, uint16_t(body.size()), 0};
    std::vector<uint8_t> content(sizeof header + body.size());
    std::memcpy(content.data(), &header, sizeof header);
    std::ranges::copy(body, content.begin() + sizeof header);
    static std::vector<uint8_t> frame;
    frame.clear();
    framing_write(content.data(), content.size(), [](const uint8_t* bytes, size_t count) {
        frame.insert(frame.end(), bytes, bytes + count);
    });
    NodeHost* host = ports_.at(node).host;
    (host ? host->link : controller_).Send(node, NowNs() + kLinkNs, wire::ConsoleInput{}, frame);
    if (host) {
        host->ExpectEventAt(NowNs() + kLinkNs);
    }
}

void WiredNetwork::NotePower(const Received& change) {
    if (auto port = ports_.find(change.node); port != ports_.end()) {
        ScheduleAt(std::max(change.time_ns, NowNs()),
                   [port, is_off = change.kind == wire::Kind::PowerOff] { port->second.is_off = is_off; });
    }
}

void WiredNetwork::ReportCounts() {
    for (const auto& [node, port] : ports_) {
        controller_.Send(0, NowNs(), wire::WireCounts{node, port.packets_in, port.packets_out});
    }
}
