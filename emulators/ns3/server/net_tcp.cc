// TCP for the workloads: ns-3's own, with SACK, timestamps and ECN.
#include <ns3/boolean.h>
#include <ns3/double.h>
#include <ns3/ipv6-end-point.h>
#include <ns3/ipv6-interface.h>
#include <ns3/tcp-header.h>
#include <ns3/tcp-option-ts.h>
#include <ns3/tcp-socket-base.h>
#include <ns3/tcp-socket-factory.h>
#include <ns3/tcp-tx-buffer.h>
#include <ns3/uinteger.h>

#include "channel/physics.h"
#include "server/server.h"
#include "server/sockets.h"

extern "C" {
#include "console/records.h"
#include "trace/messages.h"
}

using ns3::MakeCallback;
using ns3::Ptr;
using ns3::Socket;
using ns3::TcpSocketBase;
using ns3::TcpSocketState;

namespace {

// It sends no MSS option, so both ends are given the flow's segment size.
Ptr<TcpSocketBase> NewSocket(const net_tcp_settings_t& settings) {
    auto socket = ns3::DynamicCast<TcpSocketBase>(
        Socket::CreateSocket(Server::Get().node(), ns3::TcpSocketFactory::GetTypeId()));
    socket->SetAttribute("SegmentSize", ns3::UintegerValue(settings.segment_bytes));
    socket->SetAttribute("RcvBufSize", ns3::UintegerValue(settings.receive_bytes));
    socket->SetAttribute("MaxSegLifetime", ns3::DoubleValue(5)); // so that closed connections do not pile up
    // Linux's TCP_DELACK_MIN. ns-3's own 200 ms would keep a sleepy sender polling for two more periods.
    socket->SetAttribute("DelAckTimeout", ns3::TimeValue(ns3::MilliSeconds(40)));
    if (settings.is_patient) { // Linux's tcp_retries2, in place of ns-3's 6
        socket->SetAttribute("DataRetries", ns3::UintegerValue(15));
    }
    socket->SetUseEcn(TcpSocketState::On);
    return socket;
}

// After a lost ACK, ns-3 echoes the timestamp of a segment's first copy, so its peer takes the whole timeout
// for a round trip. RFC 7323, 4.3 (2) has the newest copy's echoed.
struct MendedSocket : TcpSocketBase {
    static void Mend(Ptr<TcpSocketBase> socket) {
        ns3::Ipv6EndPoint* end_point = (*socket).*&MendedSocket::m_endPoint6;
        if (!end_point) {
            return;
        }
        end_point->SetRxCallback([socket](Ptr<ns3::Packet> packet, ns3::Ipv6Header ip, uint16_t port,
                                          Ptr<ns3::Ipv6Interface> interface) {
            ns3::TcpHeader header;
            packet->PeekHeader(header);
            // ns-3 ignores the SYN of a peer that has rebooted. This ACK makes the peer reset the old
            // connection: RFC 793, figure 10.
            if ((header.GetFlags() & (ns3::TcpHeader::SYN | ns3::TcpHeader::ACK)) == ns3::TcpHeader::SYN) {
                ((*socket).*&MendedSocket::SendEmptyPacket)(ns3::TcpHeader::ACK);
                return;
            }
            auto option = ns3::DynamicCast<const ns3::TcpOptionTS>(header.GetOption(ns3::TcpOption::TS));
            uint32_t& echo = (*socket).*&MendedSocket::m_timestampToEcho;
            if (option && header.GetSequenceNumber() <= (*socket).*&MendedSocket::m_highTxAck &&
                int32_t(option->GetTimestamp() - echo) > 0) {
                echo = option->GetTimestamp();
            }
            Ptr<TcpSocketBase> kept = socket; // closing destroys this callback, and what it holds
            ((*kept).*&MendedSocket::ForwardUp6)(packet, ip, port, interface);
        });
    }
};

uint16_t AtMost16Bits(uint64_t value) {
    return uint16_t(std::min<uint64_t>(value, UINT16_MAX));
}

} // namespace

// Workloads are called from events of their own, because ns-3's sockets may not be closed from their
// callbacks.
struct net_tcp {
    using Event = void (*)(void*);

    void Adopt(Ptr<TcpSocketBase> next) {
        socket = next;
        unsent.clear();
        unacknowledged_bytes = 0;
        is_closing = false;
        highest_sent = ns3::SequenceNumber32(0);
        socket->SetRecvCallback(MakeCallback(&net_tcp::OnActivity, this));
        socket->SetCloseCallbacks(MakeCallback(&net_tcp::OnActivity, this),
                                  MakeCallback(&net_tcp::OnActivity, this));
        socket->TraceConnectWithoutContext("Tx", MakeCallback(&net_tcp::OnSegment, this));
        socket->TraceConnectWithoutContext("State", Guarded(&net_tcp::OnState));
        socket->TraceConnectWithoutContext("HighestRxAck", Guarded(&net_tcp::OnAck));
        socket->TraceConnectWithoutContext("CongState", Guarded(&net_tcp::OnCongestion));
        socket->TraceConnectWithoutContext("CongestionWindow", Guarded(&net_tcp::OnWindow));
        socket->TraceConnectWithoutContext("SlowStartThreshold", Guarded(&net_tcp::OnThreshold));
        socket->TraceConnectWithoutContext("RTT", Guarded(&net_tcp::OnRtt));
    }

    // A socket that was given up goes on by itself for a while.
    template <typename T> ns3::Callback<void, T, T> Guarded(void (net_tcp::*method)(T)) {
        return ns3::Callback<void, T, T>([this, method, own = generation](T, T value) {
            if (own == generation) {
                (this->*method)(value);
            }
        });
    }

    template <typename Action> void Soon(Action action) {
        ns3::Simulator::ScheduleNow([this, action, own = generation] {
            if (own == generation) {
                action();
                Server::Get().Serve();
            }
        });
    }

    void Tell(Event event) {
        Soon([this, event] { event(context); });
    }

    void OnOpened() {
        Soon([this] { MendedSocket::Mend(socket); });
        Tell(events->opened);
    }

    void OnState(ns3::TcpSocket::TcpStates_t state) {
        if (state == ns3::TcpSocket::ESTABLISHED) {
            OnOpened();
        } else if (state == ns3::TcpSocket::CLOSE_WAIT) {
            OnActivity(socket);
            Tell(events->peer_closed);
        } else if (state == ns3::TcpSocket::TIME_WAIT || state == ns3::TcpSocket::CLOSED) {
            OnActivity(socket);
            Soon([this] {
                generation++;
                events->closed(context);
            });
        }
    }

    void OnActivity(Ptr<Socket> from) {
        if (from == socket) {
            Soon([this] {
                for (Ptr<ns3::Packet> packet;
                     socket && (packet = socket->Recv(UINT32_MAX, 0)) && packet->GetSize();) {
                    events->received(context, Content(*packet).data(), packet->GetSize());
                }
            });
        }
    }

    void OnAck(ns3::SequenceNumber32) {
        acknowledged_ns = NowNs();
        Soon([this] {
            size_t left_bytes = socket->GetTxBuffer()->Size() + unsent.size();
            if (left_bytes < std::exchange(unacknowledged_bytes, left_bytes)) {
                Report();
                events->acknowledged(context);
            }
        });
    }

    void OnSegment(Ptr<const ns3::Packet> payload, const ns3::TcpHeader& header,
                   Ptr<const TcpSocketBase> from) {
        if (from == socket) { // ns-3 numbers its SYN 0
            trace_segment_comes_t note{uint32_t(uintptr_t(this)), sample.flow,
                                       header.GetSequenceNumber().GetValue() - 1,
                                       uint16_t(payload->GetSize())};
            trace_note(TRACE_SEGMENT_COMES, &note, sizeof note);
        }
        if (from != socket || !payload->GetSize()) {
            return;
        }
        bool is_retransmission = header.GetSequenceNumber() < highest_sent;
        highest_sent = std::max(highest_sent, header.GetSequenceNumber() + int32_t(payload->GetSize()));
        sample.segments++;
        sample.retransmissions += is_retransmission;
        // Of the retransmissions in the state of loss, a timeout's is the one that no acknowledgement has led
        // to.
        bool is_first = header.GetSequenceNumber() == socket->GetTxBuffer()->HeadSequence();
        sample.timeouts += is_retransmission && is_first && congestion == TcpSocketState::CA_LOSS &&
                           NowNs() != acknowledged_ns;
        if (is_retransmission || sample.segments == UINT8_MAX) {
            Report();
        }
    }

    void OnCongestion(TcpSocketState::TcpCongState_t state) {
        congestion = state;
        sample.fast_retransmissions += state == TcpSocketState::CA_RECOVERY;
    }

    void OnWindow(uint32_t bytes) { sample.cwnd_bytes = AtMost16Bits(bytes); }
    void OnThreshold(uint32_t bytes) { sample.ssthresh_bytes = AtMost16Bits(bytes); }
    void OnRtt(ns3::Time rtt) { sample.rtt_ms = AtMost16Bits(uint64_t(rtt.GetMilliSeconds())); }

    void Report() {
        records_add(KIND_TRANSPORT_SAMPLE, &sample, sizeof sample);
        sample.segments = sample.retransmissions = sample.timeouts = sample.fast_retransmissions = 0;
    }

    net_tcp_settings_t settings;
    const net_tcp_events_t* events;
    void* context;
    Ptr<TcpSocketBase> socket{};
    uint64_t generation = 0;
    std::vector<uint8_t> unsent{}; // held back until what follows has been written too
    size_t unacknowledged_bytes = 0;
    bool is_closing = false;
    uint64_t acknowledged_ns = 0;
    ns3::SequenceNumber32 highest_sent{};
    TcpSocketState::TcpCongState_t congestion = TcpSocketState::CA_OPEN;
    transport_sample_t sample{};
};

net_tcp_t* net_tcp_new(const net_tcp_settings_t* settings, const net_tcp_events_t* events, void* context) {
    return new net_tcp{*settings, events, context};
}

void net_tcp_set_flow(net_tcp_t* tcp, uint16_t flow) {
    tcp->sample.flow = flow;
}

// ns-3 cannot reset a connection at will, so the old one is closed and left to end by itself.
void net_tcp_abort(net_tcp_t* tcp) {
    trace_observe(tcp, 0, 0, saw_stream_cleared);
    tcp->generation++;
    if (Ptr<TcpSocketBase> old = std::exchange(tcp->socket, nullptr); old && !tcp->is_closing) {
        ns3::Simulator::ScheduleNow([old] { old->Close(); });
    }
}

bool net_tcp_connect(net_tcp_t* tcp, const net_peer_t* peer) {
    net_tcp_abort(tcp);
    tcp->Adopt(NewSocket(tcp->settings));
    tcp->socket->SetConnectCallback({}, ns3::Callback<void, Ptr<Socket>>([tcp](Ptr<Socket> failed) {
                                        if (failed == tcp->socket) {
                                            tcp->OnState(ns3::TcpSocket::CLOSED);
                                        }
                                    }));
    return tcp->socket->Bind6() == 0 && tcp->socket->Connect(SocketAddress(*peer)) == 0;
}

bool net_tcp_listen(uint16_t port, const net_tcp_settings_t* settings, net_acceptor_t accept) {
    auto listener = NewSocket(*settings);
    ns3::Callback<void, Ptr<Socket>, const ns3::Address&> on_accepted(
        [=](Ptr<Socket> socket, const ns3::Address& from) {
            net_peer_t peer = Peer(from);
            net_tcp_t* tcp = accept(port, &peer);
            net_tcp_abort(tcp);
            tcp->Adopt(ns3::DynamicCast<TcpSocketBase>(socket));
            tcp->OnOpened();
        });
    listener->SetAcceptCallback({}, on_accepted);
    return listener->Bind(ns3::Inet6SocketAddress(Server::Get().address(), port)) == 0 &&
           listener->Listen() == 0;
}

size_t net_tcp_room(net_tcp_t* tcp) {
    return tcp->settings.send_bytes - tcp->unacknowledged_bytes;
}

size_t net_tcp_unacknowledged(net_tcp_t* tcp) {
    return tcp->unacknowledged_bytes;
}

void net_tcp_write(net_tcp_t* tcp, const uint8_t* bytes, size_t count, bool more_follows) {
    trace_observe(tcp, count, 0, saw_stream_written);
    tcp->unsent.insert(tcp->unsent.end(), bytes, bytes + count);
    tcp->unacknowledged_bytes += count;
    if (!more_follows) {
        tcp->socket->Send(ns3::Create<ns3::Packet>(tcp->unsent.data(), tcp->unsent.size()), 0);
        tcp->unsent.clear();
    }
}

void net_tcp_close(net_tcp_t* tcp) {
    if (!std::exchange(tcp->is_closing, true)) {
        tcp->socket->ShutdownSend();
    }
}
