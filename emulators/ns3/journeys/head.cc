#include "journeys/head.h"

#include <string_view>

namespace journeys {
namespace {

constexpr size_t kNextHeaderAt = 6, kSourceAt = 8, kTargetAt = 24, kAddressBytes = 16, kHeaderBytes = 40;
constexpr size_t kLeastTransportBytes = 8, kTellingBytes = 32; // these hold each transport's checksum
constexpr uint8_t kHopByHop = 0, kTcp = 6, kTunnel = 41, kIcmp = 58;
constexpr uint8_t kEchoRequest = 128, kEchoReply = 129;
constexpr uint16_t kFlowsEchoes = 0x8000; // as in nodes/workloads/transports/ping.c
constexpr uint16_t kManagementPort = 61631;
constexpr uint16_t kFirstSrpPort = 53535, kLastSrpPort = 53554; // OpenThread's SRP_SERVER_UDP_PORT_MIN, _MAX

uint64_t HashOf(Bytes bytes) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

uint16_t Number16At(Bytes bytes, size_t at) {
    return uint16_t(bytes[at] << 8 | bytes[at + 1]);
}

bool IsThreadsPort(uint16_t port) {
    return port == kManagementPort || (port >= kFirstSrpPort && port <= kLastSrpPort);
}

void ReadIcmp(Head& head, Bytes icmp) {
    constexpr size_t kIdentifierAt = 4, kDataAt = 8;
    head.is_upkeep = icmp[0] < kEchoRequest;
    uint16_t identifier = Number16At(icmp, kIdentifierAt);
    if ((icmp[0] == kEchoRequest || icmp[0] == kEchoReply) && identifier & kFlowsEchoes &&
        icmp.size() >= kDataAt + sizeof head.echoed_sequence) {
        head.echoed_flow = identifier ^ kFlowsEchoes;
        head.is_echo_reply = icmp[0] == kEchoReply;
        std::memcpy(&head.echoed_sequence, &icmp[kDataAt], sizeof head.echoed_sequence);
    }
}

} // namespace

std::optional<Head> Head::Read(Bytes bytes) {
    if (bytes.size() < kHeaderBytes) {
        return {};
    }
    uint8_t protocol = bytes[kNextHeaderAt];
    Bytes rest = bytes.subspan(kHeaderBytes);
    if (protocol == kHopByHop && rest.size() >= kLeastTransportBytes) {
        protocol = rest[0];
        rest = rest.subspan(std::min<size_t>(rest.size(), 8 * (rest[1] + 1)));
    }
    if (auto inner = protocol == kTunnel ? Read(rest) : std::nullopt) {
        inner->is_tunnelled = true;
        return inner;
    }
    uint64_t source = HashOf(bytes.subspan(kSourceAt, kAddressBytes));
    uint64_t target = HashOf(bytes.subspan(kTargetAt, kAddressBytes));
    Head head{};
    head.identity = 3 * source + 5 * target + HashOf(rest.first(std::min(rest.size(), kTellingBytes)));
    head.is_tcp = protocol == kTcp;
    head.is_multicast = bytes[kTargetAt] == 0xFF;
    if (rest.size() < kLeastTransportBytes) {
        head.is_upkeep = true; // with a bare header, a child tells its former parent that it has moved
    } else if (protocol == kIcmp) {
        ReadIcmp(head, rest);
    } else {
        uint16_t from = Number16At(rest, 0), to = Number16At(rest, 2);
        head.conversation = (source | 1) * (from + 1u) + (target | 1) * (to + 1u) + protocol;
        head.is_upkeep = !head.is_tcp && (IsThreadsPort(from) || IsThreadsPort(to));
    }
    return head;
}

} // namespace journeys
