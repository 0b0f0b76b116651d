#include "sync/air.h"

#include <dlfcn.h>

#include <stdexcept>

#include "charge/books.h"
#include "sync/last_words.h"

using wire::Kind;

Air::Air(int controller_socket, Whereabouts& whereabouts, std::span<const HostLibrary> libraries)
    : controller_(controller_socket), whereabouts_(whereabouts), forks_(controller_socket, whereabouts),
      libraries_(libraries), hosts_(libraries.size()) {}

void Air::Run() {
    SetLastWords([this] {
        if (whereabouts_.IsInHost()) { // so the air's own state is whole
            world_->recorder.FinishCapture();
            world_->Flush(reporter_.inbox, world_->fates.TakeAll());
            reporter_.HandOver();
            controller_.Flush();
        }
    });
    try {
        controller_.Send(0, 0, wire::Hello{wire::kVersion});
        ServeController();
        for (;;) {
            Step();
        }
    } catch (const Link::Closed&) {
        End();
    }
}

// ns-3's objects are left as they are: all has been written, and taking them apart only takes time.
void Air::End() {
    if (world_) {
        world_->recorder.FinishCapture();
    }
    std::_Exit(0);
}

[[gnu::always_inline]] inline void Air::Step() {
    uint64_t event_ns = clock_.NextNs(), request_ns = requests_.NextNs(), nodes_ns = NodesNextNs();
    world_->trace.DeliverBefore(std::min({event_ns, request_ns + 1, nodes_ns, stop_ns_}));
    if (event_ns <= std::min({request_ns, nodes_ns, stop_ns_})) {
        clock_.RunNext();
    } else if (std::min(request_ns, nodes_ns) >= stop_ns_) {
        if (clock_.MoveTo(stop_ns_)) {
            Stop();
        }
    } else if (request_ns >= nodes_ns) {
        AdvanceHosts(std::min({event_ns, stop_ns_, nodes_ns + longest_advance_ns_}));
    } else if (requests_.IsNextTune()) {
        ApplyTunes(std::min(nodes_ns, stop_ns_));
    } else if (clock_.MoveTo(request_ns)) {
        Apply(requests_.TakeOther());
    }
}

// All who have heard a frame retune together. That gives no host an event, so they need no step each.
void Air::ApplyTunes(uint64_t before_ns) {
    const auto& radios = world_->medium->radios();
    for (uint64_t time_ns = requests_.NextNs(); clock_.MoveTo(time_ns);) {
        auto [node, tune] = requests_.TakeTune();
        radios.at(node)->Tune(tune.mode, tune.channel);
        time_ns = requests_.NextNs();
        if (time_ns >= std::min(before_ns, clock_.NextNs()) || !requests_.IsNextTune()) {
            return;
        }
        world_->trace.DeliverBefore(time_ns + 1);
    }
}

void Air::Stop() {
    world_->medium->RecordSleeps();
    world_->Flush(reporter_.inbox, world_->fates.TakeSettled());
    if (auto next_ns = reporter_.Pass(*world_)) {
        stop_ns_ = *next_ns;
    } else {
        SayReached();
        ServeController();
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
    reporter_.HandOver();
    controller_.Send(0, NowNs(),
                     wire::Reached{std::min({clock_.NextNs(), requests_.NextNs(), NodesNextNs()})});
}

void Air::Apply(const Received& request) {
    Radio& radio = *world_->medium->radios().at(request.node);
    if (request.kind == Kind::Transmit) {
        radio.Transmit(request.As<wire::Transmit>().power_dbm, request.Tail<wire::Transmit>());
    } else if (request.kind == Kind::AmendFrame) {
        radio.AmendFrame(request.Tail<wire::AmendFrame>());
    } else if (request.kind == Kind::CutFrame) {
        radio.CutFrame();
    } else if (request.kind == Kind::SetTxPower) {
        radio.SetTxPower(request.As<wire::SetTxPower>().power_dbm);
    } else if (request.kind == Kind::SetDelimiter) {
        radio.SetDelimiter(request.As<wire::SetDelimiter>().delimiter);
    } else if (request.kind == Kind::WatchEnergy) {
        radio.WatchEnergy(request.As<wire::WatchEnergy>().channel);
    } else {
        radio.Measure(request.As<wire::Measure>().duration_ns);
    }
}

void Air::AdvanceHosts(uint64_t bound_ns) {
    bound_ns = std::min(bound_ns, requests_.AnswerNs());
    NodeHost* first = &*std::ranges::min_element(hosts_, {}, &NodeHost::next_ns);
    for (const NodeHost& other : hosts_) {
        // Its next event may start a frame.
        bound_ns = &other == first ? bound_ns : std::min(bound_ns, other.next_ns + 1);
    }
    first->link.Send(0, bound_ns, wire::Advance{});
    HandOver(*first);
}

// As late as can be: until now they could start beside the air's own set-up.
void Air::OpenHosts() {
    auto pause = [](void* air, const host_messages_t* said) noexcept {
        static_cast<Air*>(air)->Pause({said->bytes, said->count});
    };
    for (uint16_t index = 0; index < hosts_.size(); index++) {
        whereabouts_.EnterHost(index, NowNs());
        hosts_[index].Open(index, libraries_[index], {wire::kVersion, whereabouts_.event(), pause, this});
        whereabouts_.LeaveHost();
    }
}

void Air::HandOver(NodeHost& host) {
    if (!host.IsOpen()) [[unlikely]] {
        OpenHosts();
    }
    whereabouts_.EnterHost(host.index(), NowNs());
    Bytes said = host.Turn();
    whereabouts_.LeaveHost();
    Hear(host, said);
}

// No exception may pass through the host's frames, which lie below.
void Air::Pause(Bytes said) {
    NodeHost& host = hosts_.at(whereabouts_.host());
    whereabouts_.LeaveHost();
    try {
        Hear(host, said);
        for (bool resumed = false; !resumed;) {
            Received order = AwaitOrder();
            resumed = order.kind == Kind::Resume;
            Obey(order);
        }
    } catch (const Link::Closed&) {
        End();
    }
    HandOver(host);
    whereabouts_.EnterHost(host.index(), NowNs());
}

void Air::Hear(NodeHost& host, Bytes said) {
    while (!said.empty()) {
        Received message = TakeMessage(said);
        if (message.kind == Kind::Tune) {
            requests_.Add(message.node, message.time_ns, message.As<wire::Tune>());
        } else if (message.kind == Kind::Idle) {
            host.next_ns = message.time_ns;
        } else if (message.kind == Kind::Noted) {
            world_->trace.Enqueue(message.node, message.time_ns, message.As<wire::Noted>().note,
                                  message.Tail<wire::Noted>());
        } else {
            HearRarer({message.kind, message.node, message.time_ns, message.body});
        }
    }
}

void Air::HearRarer(const Received& message) {
    switch (message.kind) {
    case Kind::SetTxPower:
    case Kind::SetDelimiter:
        requests_.Add(message, wire::kNeverNs);
        break;
    case Kind::Transmit:
    case Kind::AmendFrame:
    case Kind::CutFrame:
    case Kind::WatchEnergy:
        requests_.Add(message, message.time_ns + 1);
        break;
    case Kind::Measure:
        requests_.Add(message, message.time_ns + message.As<wire::Measure>().duration_ns);
        break;
    case Kind::LoadsChanged:
        world_->medium->radios()
            .at(message.node)
            ->bookkeeper()
            .ChangeLoads(NowNs(), message.time_ns, message.As<wire::LoadsChanged>().combination);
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
        reporter_.inbox.Forward(message);
        StopForNews(message);
        break;
    case Kind::Fault:
        stop_ns_ = std::min(stop_ns_, message.time_ns);
        reporter_.inbox.Forward(message);
        break;
    default:
        reporter_.inbox.Forward(message);
    }
}

// A host runs nothing that starts after its news, so the controller's next message is not too late for it.
void Air::StopForNews(const Received& news) {
    if (reporter_.stops_at_news()) {
        stop_ns_ = std::min(stop_ns_, news.time_ns + 1);
    }
}

Received Air::AwaitOrder() {
    reporter_.HandOver();
    return controller_.Receive();
}

void Air::ServeController() {
    for (;;) {
        Received message = AwaitOrder();
        if ((message.kind == Kind::RunUntil || message.kind == Kind::RunOn) && world_) {
            stop_ns_ = reporter_.Begin(message);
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
    } else if (message.kind == Kind::Fork) {
        forks_.Serve(controller_, world_->recorder.capture());
    } else if (message.kind == Kind::Sample) {
        SampleHosts(message.As<wire::Sample>());
        ReportTimes(*world_->medium, reporter_.inbox);
        SayReached();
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
    } else if (!reporter_.Obey(message) && !world_->Obey(message) &&
               !world_->follower.Obey(message, controller_)) {
        NodeHost& host = world_->medium->radios().at(message.node)->host();
        host.link.Forward(message);
        if (message.kind == Kind::Peek) {
            HandOver(host);
        } else {
            host.ExpectEventAt(std::max(message.time_ns, NowNs()));
        }
    }
}

void Air::AddServer(const wire::AddServer& settings) {
    wired_ = std::make_unique<WiredNetwork>(settings, reporter_.inbox, [this](Bytes packet) {
        if (server_) {
            server_->ReceivePacket(packet);
        } else {
            reporter_.inbox.Send(0, NowNs(), wire::WirePacket{}, packet);
        }
    });
    if (!settings.is_outside) {
        server_ = std::make_unique<Server>(settings, *wired_, reporter_.inbox);
    }
}

void Air::SampleHosts(wire::Sample request) {
    for (NodeHost& host : hosts_) {
        host.link.Send(0, NowNs(), request);
        HandOver(host);
    }
    if (wired_) {
        wired_->ReportCounts();
    }
}
