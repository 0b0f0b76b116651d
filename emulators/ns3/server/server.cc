#include "server/server.h"

#include <ns3/boolean.h>
#include <ns3/config.h>
#include <ns3/global-value.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv6-l3-protocol.h>
#include <ns3/ipv6-static-routing-helper.h>
#include <ns3/mac48-address.h>

#include "channel/physics.h"
#include "server/sockets.h"
#include "trace/trace.h"

extern "C" {
#include "console/console.h"
#include "console/records.h"
#include "workloads/notes.h"
#include "workloads/start.h"
}

namespace {

constexpr uint64_t kConsoleByteNs = 10'000;

uint8_t SendNote(const send_note_t& command, Bytes content) {
    static std::deque<std::pair<note_t, std::vector<uint8_t>>> notes;
    flow_t* flow = flows_find(command.flow);
    if (!flow) {
        return COMMAND_INVALID;
    }
    auto& [note, bytes] = notes.emplace_back(note_t{}, std::vector(content.begin(), content.end()));
    notes_send(&note, flow, bytes.data(), bytes.size(), command.at_us);
    return COMMAND_DONE;
}

} // namespace

Server::Server(const wire::AddServer& settings, WiredNetwork& network, Link& controller)
    : network_(network), controller_(controller), address_(ns3::Ipv6Address::Deserialize(settings.address)),
      node_(ns3::CreateObject<ns3::Node>()), device_(ns3::CreateObject<ns3::VirtualNetDevice>()) {
    instance_ = this;
    ns3::GlobalValue::Bind("ChecksumEnabled", ns3::BooleanValue(true));
    ns3::Config::SetDefault("ns3::Icmpv6L4Protocol::DAD", ns3::BooleanValue(false));
    ns3::InternetStackHelper stack;
    stack.SetIpv4StackInstall(false);
    stack.Install(node_);

    device_->SetAddress(ns3::Mac48Address::Allocate());
    device_->SetMtu(CONSOLE_MAX_PACKET_BYTES);
    device_->SetSendCallback(ns3::MakeCallback(&Server::SendPacket, this));
    node_->AddDevice(device_);
    auto ipv6 = node_->GetObject<ns3::Ipv6>();
    uint32_t interface = ipv6->AddInterface(device_);
    ipv6->AddAddress(interface,
                     ns3::Ipv6InterfaceAddress(address_, ns3::Ipv6Prefix(8))); // the meshes are on this link
    ipv6->SetUp(interface);
    ns3::Ipv6StaticRoutingHelper().GetStaticRouting(ipv6)->SetDefaultMulticastRoute(interface);

    booted_t booted{CONSOLE_VERSION, 0};
    records_add(KIND_BOOTED, &booted, sizeof booted);
    records_send();
}

void Server::ReceivePacket(Bytes packet) {
    const ns3::Address own = device_->GetAddress();
    ns3::Simulator::ScheduleWithContext(
        node_->GetId(), ns3::TimeStep(0),
        [this, own, copy = ns3::Create<ns3::Packet>(packet.data(), packet.size())] {
            device_->Receive(copy, ns3::Ipv6L3Protocol::PROT_NUMBER, own, own, ns3::NetDevice::PACKET_HOST);
            Serve();
        });
}

bool Server::SendPacket(ns3::Ptr<ns3::Packet> packet, const ns3::Address&, const ns3::Address&, uint16_t) {
    auto bytes = Content(*packet);
    trace_note(wire::note::PacketMade::kKind, bytes.data(), bytes.size());
    network_.SendFromServer(NowNs(), bytes);
    return true;
}

void Server::TypeAt(uint64_t time_ns, Bytes bytes) {
    ns3::Simulator::Schedule(ns3::TimeStep(time_ns - NowNs()),
                             [this, typed = std::vector(bytes.begin(), bytes.end())] {
                                 input_.insert(input_.end(), typed.begin(), typed.end());
                                 console_service();
                                 Serve();
                             });
}

void Server::Serve() {
    records_send(); // it costs the server nothing, and a script's figures are then up to date
    timers_set_alarm();
}

void Server::Print(Bytes bytes) {
    controller_.Send(wire::kServerNode, NowNs() + bytes.size() * kConsoleByteNs, wire::ConsoleOutput{},
                     bytes);
}

int Server::ReadByte() {
    if (input_.empty()) {
        return -1;
    }
    int byte = input_.front();
    input_.pop_front();
    return byte;
}

// An alarm that comes too soon is harmless, and cheaper than taking one back.
void Server::SetAlarm(uint64_t at_ns) {
    at_ns = std::max(at_ns, NowNs());
    if (!alarm_.IsPending() || at_ns < alarm_.GetTs()) {
        alarm_.Cancel();
        alarm_ = ns3::Simulator::Schedule(ns3::TimeStep(at_ns - NowNs()), [this] {
            timers_fire_due();
            Serve();
        });
    }
}

// The platform that the workloads and the console stand on.
extern "C" {

uint64_t platform_now_us() {
    return NowNs() / 1000;
}

void platform_set_alarm(uint64_t at_us) {
    if (at_us != PLATFORM_NEVER) {
        Server::Get().SetAlarm(at_us * 1000);
    }
}

void platform_console_write(const uint8_t* bytes, size_t count) {
    Server::Get().Print({bytes, count});
}

int platform_console_read() {
    return Server::Get().ReadByte();
}

void platform_console_close() {}

bool platform_console_is_open() {
    return true;
}

void console_on_line(char*) {}

// The server is only a broker. It holds no key, and hands all that it gets to whoever reads.
void notes_on_block(flow_t* flow, uint16_t note, uint8_t block, bool has_more, const uint8_t* bytes,
                    size_t count) {
    note_block_t head{PLAN(flow)->flow, note, block, has_more};
    records_add_with_tail(KIND_NOTE_BLOCK, &head, sizeof head, bytes, count);
}

uint8_t console_on_command(uint8_t kind, const void* body, size_t size) {
    if (kind == KIND_START_FLOW && size == sizeof(start_flow_t)) {
        return start_flow(static_cast<const start_flow_t*>(body));
    }
    if (kind == KIND_SEND_NOTE && size >= sizeof(send_note_t)) {
        return SendNote(*static_cast<const send_note_t*>(body),
                        Bytes(static_cast<const uint8_t*>(body), size).subspan(sizeof(send_note_t)));
    }
    return kind == KIND_FLUSH ? COMMAND_DONE : COMMAND_UNKNOWN;
}
}
