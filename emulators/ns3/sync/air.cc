#include "sync/air.h"

#include <dlfcn.h>
#include <ns3/object-factory.h>
#include <ns3/priority-queue-scheduler.h>

#include <stdexcept>

#include "charge/books.h"

using wire::Kind;

namespace {

// ns-3's simulator does not tell when its next event is, but its scheduler does.
class VisibleScheduler : public ns3::PriorityQueueScheduler {
public:
    static ns3::TypeId GetTypeId() {
        static auto type = ns3::TypeId("VisibleScheduler")
                               .SetParent<PriorityQueueScheduler>()
                               .AddConstructor<VisibleScheduler>();
        return type;
    }

    VisibleScheduler() { instance_ = this; }

    static uint64_t NextNs() {
        return instance_->IsEmpty() ? wire::kNeverNs : instance_->PeekNext().key.m_ts;
    }

private:
    static inline VisibleScheduler* instance_;
};

pid_t ExpectHello(Link& link) {
    Received hello = link.Receive();
    if (hello.kind != Kind::Hello || hello.As<wire::Hello>().version != wire::kVersion) {
        throw std::runtime_error("a host speaks another version of the messages");
    }
    return pid_t(hello.As<wire::Hello>().thread_id);
}

} // namespace

Air::Air(int controller_socket, const std::vector<int>& host_sockets)
    : controller_(controller_socket), hosts_(host_sockets.begin(), host_sockets.end()) {}

void Air::Run() {
    ns3::ObjectFactory scheduler;
    scheduler.SetTypeId(VisibleScheduler::GetTypeId());
    ns3::Simulator::SetScheduler(scheduler);
    try {
        for (NodeHost& host : hosts_) {
            core_.AddThread(ExpectHello(host.link));
        }
        controller_.Send(0, 0, wire::Hello{wire::kVersion, 0});
        ServeController();
        ns3::Simulator::ScheduleNow(&Air::Pump, this);
        ns3::Simulator::Run();
    } catch (const Link::Closed& closed) {
        if (world_) {
            world_->recorder.FinishCapture();
        }
        for (uint8_t index = 0; index < hosts_.size(); index++) {
            if (closed.link == &hosts_[index].link) {
                if (world_) {
                    world_->Flush(controller_, world_->fates.TakeAll());
                }
                controller_.Send(0, NowNs(), wire::HostLost{index});
                controller_.Flush();
            }
        }
    }
}

// The one ns-3 event that is always pending. It does all that is due now, then moves itself on.
void Air::Pump() {
    for (;;) {
        uint64_t event_ns = VisibleScheduler::NextNs();
        uint64_t request_ns = requests_.empty() ? wire::kNeverNs : requests_.front().time_ns;
        uint64_t nodes_ns = NodesNextNs();
        world_->trace.DeliverBefore(std::min({event_ns, request_ns + 1, nodes_ns, stop_ns_}));
        if (event_ns <= std::min({request_ns, nodes_ns, stop_ns_})) {
            ns3::Simulator::Schedule(ns3::TimeStep(event_ns - NowNs()), &Air::Pump, this);
            return;
        }
        if (std::min(request_ns, nodes_ns) >= stop_ns_) {
            if (WaitUntil(stop_ns_)) {
                return;
            }
            for (const auto& radio : world_->medium->radios()) {
                radio->RecordSleep();
            }
            world_->Flush(controller_, world_->fates.TakeSettled());
            SayReached();
            ServeController();
        } else if (request_ns < nodes_ns) {
            if (WaitUntil(request_ns)) {
                return;
            }
            Apply(requests_.front());
            requests_.pop_front();
        } else {
            AdvanceHosts(std::min({event_ns, stop_ns_, nodes_ns + longest_advance_ns_}));
        }
    }
}

uint64_t Air::NodesNextNs() const {
    uint64_t next_ns = wire::kNeverNs;
    for (const NodeHost& host : hosts_) {
        next_ns = std::min(next_ns, host.next_ns);
    }
    return next_ns;
}

void Air::SayReached() {
    uint64_t request_ns = requests_.empty() ? wire::kNeverNs : requests_.front().time_ns;
    uint64_t next_ns = std::min({VisibleScheduler::NextNs(), request_ns, NodesNextNs()});
    controller_.Send(0, NowNs(), wire::Reached{next_ns});
}

bool Air::WaitUntil(uint64_t time_ns) {
    uint64_t now_ns = NowNs();
    if (time_ns > now_ns) {
        ns3::Simulator::Schedule(ns3::TimeStep(time_ns - now_ns), &Air::Pump, this);
    }
    return time_ns > now_ns;
}

void Air::Apply(const Request& request) {
    Radio& radio = *world_->medium->radios().at(request.node);
    Received message{request.kind, request.node, request.time_ns, {request.body.data(), request.size}};
    if (request.kind == Kind::Tune) {
        radio.Tune(message.As<wire::Tune>().mode, message.As<wire::Tune>().channel);
    } else if (request.kind == Kind::Transmit) {
        radio.Transmit(message.As<wire::Transmit>().power_dbm, message.Tail<wire::Transmit>());
    } else if (request.kind == Kind::AmendFrame) {
        radio.AmendFrame(message.Tail<wire::AmendFrame>());
    } else if (request.kind == Kind::CutFrame) {
        radio.CutFrame();
    } else if (request.kind == Kind::SetTxPower) {
        radio.SetTxPower(message.As<wire::SetTxPower>().power_dbm);
    } else if (request.kind == Kind::SetDelimiter) {
        radio.SetDelimiter(message.As<wire::SetDelimiter>().delimiter);
    } else if (request.kind == Kind::WatchEnergy) {
        radio.WatchEnergy(message.As<wire::WatchEnergy>().channel);
    } else {
        radio.Measure(message.As<wire::Measure>().duration_ns);
    }
}

void Air::AdvanceHosts(uint64_t bound_ns) {
    for (const Request& request : requests_) {
        bound_ns = std::min(bound_ns, request.answer_ns);
    }
    NodeHost* first = &*std::ranges::min_element(hosts_, {}, &NodeHost::next_ns);
    for (const NodeHost& other : hosts_) {
        // Its next event may start a frame.
        bound_ns = &other == first ? bound_ns : std::min(bound_ns, other.next_ns + 1);
    }
    first->link.Send(0, bound_ns, wire::Advance{});
    AwaitIdle(*first);
}

void Air::AwaitIdle(NodeHost& host) {
    for (;;) {
        Received message = host.link.Receive();
        switch (message.kind) {
        case Kind::Idle:
            host.next_ns = message.time_ns;
            return;
        case Kind::Tune:
        case Kind::SetTxPower:
        case Kind::SetDelimiter:
            Enqueue(message, wire::kNeverNs);
            break;
        case Kind::Transmit:
        case Kind::AmendFrame:
        case Kind::CutFrame:
        case Kind::WatchEnergy:
            Enqueue(message, message.time_ns + 1);
            break;
        case Kind::Measure:
            Enqueue(message, message.time_ns + message.As<wire::Measure>().duration_ns);
            break;
        case Kind::LoadsChanged:
            world_->medium->radios()
                .at(message.node)
                ->bookkeeper()
                .ChangeLoads(NowNs(), message.time_ns, message.As<wire::LoadsChanged>().combination);
            break;
        case Kind::Noted:
            world_->trace.Enqueue(message.node, message.time_ns, message.As<wire::Noted>().note,
                                  message.Tail<wire::Noted>());
            break;
        case Kind::TraceBroken:
            world_->trace.Enqueue(message.node, message.time_ns, wire::note::NodeStopped::kKind, {});
            break;
        case Kind::ConsoleOutput:
            if (wired_ && wired_->ReadsConsoleOf(message.node)) {
                if (wired_->ReadBorderRouter(message.node, message.time_ns, message.body)) {
                    StopForNews(message);
                }
                break;
            }
            [[fallthrough]];
        case Kind::PowerOn:
        case Kind::PowerOff:
        case Kind::Reset:
        case Kind::DeviceChanged:
            if (wired_ && (message.kind == Kind::PowerOn || message.kind == Kind::PowerOff)) {
                wired_->NotePower(message);
            }
            controller_.Forward(message);
            StopForNews(message);
            break;
        case Kind::Fault:
            stop_ns_ = std::min(stop_ns_, message.time_ns);
            controller_.Forward(message);
            break;
        case Kind::Halted:
            controller_.Forward(message);
            for (bool resumed = false; !resumed;) {
                Received order = controller_.Receive();
                resumed = order.kind == Kind::Resume;
                Obey(order);
            }
            break;
        default:
            controller_.Forward(message);
        }
    }
}

// A host runs nothing that starts after its news, so the controller's next message is not too late for it.
void Air::StopForNews(const Received& news) {
    if (stops_at_news_) {
        stop_ns_ = std::min(stop_ns_, news.time_ns + 1);
    }
}

void Air::Enqueue(const Received& message, uint64_t answer_ns) {
    Request request{message.time_ns, message.node, answer_ns, message.kind, uint8_t(message.body.size()), {}};
    if (message.time_ns < NowNs() || message.body.size() > request.body.size()) {
        throw std::runtime_error("a radio request is too long, or lies in the past");
    }
    std::ranges::copy(message.body, request.body.begin());
    auto order = [](const Request& queued) { return std::pair(queued.time_ns, queued.node); };
    requests_.insert(std::ranges::upper_bound(requests_, order(request), {}, order), request);
}

void Air::ServeController() {
    core_.Release();
    for (;;) {
        Received message = controller_.Receive();
        if (message.kind == Kind::RunUntil && world_) {
            stop_ns_ = message.time_ns;
            stops_at_news_ = message.As<wire::RunUntil>().stops_at_news;
            core_.Gather();
            return;
        }
        Obey(message);
    }
}

void Air::Obey(const Received& message) {
    bool is_for_wire = message.kind == Kind::AddBorderRouter || message.kind == Kind::WireFrame ||
                       message.kind == Kind::WirePacket;
    bool is_for_server = message.node == wire::kServerNode;
    if ((message.kind == Kind::OpenAir) == bool(world_) || (is_for_wire && !wired_) ||
        (is_for_server && !server_)) {
        throw std::runtime_error("a message comes out of turn");
    }
    if (message.kind == Kind::OpenAir) {
        world_ = std::make_unique<World>(message, hosts_);
        longest_advance_ns_ = message.As<wire::OpenAir>().longest_advance_ns;
    } else if (message.kind == Kind::Survey) {
        auto budgets =
            world_->survey.Budgets(message.As<wire::Survey>().least_snr_db, message.Tail<wire::Survey>());
        controller_.Send(0, NowNs(), wire::Budgets{}, AsBytes(budgets));
    } else if (message.kind == Kind::LastArrivals) {
        world_->recorder.FinishCapture();
        controller_.Send(0, NowNs(), wire::Arrivals{}, AsBytes(world_->fates.TakeAll()));
    } else if (message.kind == Kind::Sample) {
        Sample(message);
    } else if (message.kind == Kind::AddServer) {
        AddServer(message.As<wire::AddServer>());
    } else if (message.kind == Kind::AddBorderRouter) {
        NodeHost& host = world_->medium->radios().at(message.node)->host();
        wired_->AddBorderRouter(message.node, message.As<wire::AddBorderRouter>().is_board ? nullptr : &host);
    } else if (message.kind == Kind::WireFrame) {
        wired_->ReadBorderRouter(message.node, message.time_ns, message.body);
    } else if (message.kind == Kind::LoadLibrary) {
        if (!dlopen(std::string(message.body.begin(), message.body.end()).c_str(), RTLD_NOW)) {
            throw std::runtime_error(dlerror());
        }
    } else if (message.kind == Kind::WirePacket) {
        wired_->SendFromServer(message.time_ns, message.body);
    } else if (message.node == wire::kServerNode) {
        server_->TypeAt(message.time_ns, message.body);
    } else if (!world_->Obey(message) && !world_->follower.Obey(message, controller_)) {
        NodeHost& host = world_->medium->radios().at(message.node)->host();
        host.link.Forward(message);
        if (message.kind == Kind::Peek) {
            AwaitIdle(host);
        } else {
            host.ExpectEventAt(std::max(message.time_ns, NowNs()));
        }
    }
}

void Air::AddServer(const wire::AddServer& settings) {
    wired_ = std::make_unique<WiredNetwork>(settings, controller_, [this](Bytes packet) {
        if (server_) {
            server_->ReceivePacket(packet);
        } else {
            controller_.Send(0, NowNs(), wire::WirePacket{}, packet);
        }
    });
    if (!settings.is_outside) {
        server_ = std::make_unique<Server>(settings, *wired_, controller_);
    }
}

void Air::Sample(const Received& request) {
    for (NodeHost& host : hosts_) {
        host.link.Send(0, NowNs(), request.As<wire::Sample>());
        AwaitIdle(host);
    }
    if (wired_) {
        wired_->ReportCounts();
    }
    ReportTimes(*world_->medium, controller_);
    SayReached();
}
