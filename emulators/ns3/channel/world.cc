#include "channel/world.h"

#include "channel/interferer.h"
#include "charge/books.h"

using wire::Kind;

namespace {

std::string CapturePath(const Received& opening) {
    Bytes path = opening.Tail<wire::OpenAir>();
    return {path.begin(), path.end()};
}

} // namespace

World::World(const Received& opening, std::vector<NodeHost>& hosts)
    : recorder(CapturePath(opening)), medium(ns3::CreateObject<Medium>(opening.As<wire::OpenAir>())),
      fates(*medium), follower(trace, *medium, fates), survey(*medium), hosts_(hosts) {
    medium->SetObserver(follower);
    KeepBooks(trace, follower, *medium);
}

void World::Flush(Link& controller, const std::vector<wire::Arrival>& arrivals) {
    recorder.Flush(controller);
    trace.Flush(controller, NowNs());
    follower.Flush(controller);
    stack_drops_.Flush(controller);
    if (!arrivals.empty()) {
        controller.Send(0, NowNs(), wire::Arrivals{}, AsBytes(arrivals));
    }
}

bool World::Obey(const Received& message) {
    switch (message.kind) {
    case Kind::AddRadio:
        AddRadio(message.node, message.As<wire::AddRadio>());
        return true;
    case Kind::StartTracing:
        trace.is_on = true;
        return false;
    case Kind::ClearPurposes:
        ClearBooks(*medium);
        return true;
    case Kind::FollowMember:
        EnterEnds(*medium, message.As<wire::FollowMember>());
        return false; // it is also the follower's
    case Kind::WatchDrops:
        stack_drops_.Watch();
        return true;
    case Kind::UsesAddress:
        fates.directory.Tell(message.node, message.As<wire::UsesAddress>().short_address);
        return true;
    case Kind::SetLinks:
        medium->paths().AddLinkStates(Rows<wire::LinkState>(message.body));
        return true;
    case Kind::AddLinkEffect:
        medium->effects.Add(message.time_ns, message.As<wire::AddLinkEffect>(),
                            message.Tail<wire::AddLinkEffect>());
        return true;
    case Kind::Move:
        ns3::Simulator::Schedule(ns3::TimeStep(message.time_ns - NowNs()),
                                 [this, node = message.node, move = message.As<wire::Move>()] {
                                     medium->paths().Move(node, move);
                                 });
        return true;
    case Kind::AddNoiseTrace:
        noise_traces_dbm_.push_back(Rows<float>(message.body));
        return true;
    case Kind::AddInterferer: {
        auto settings = message.As<wire::AddInterferer>();
        std::span<const float> readings_dbm;
        if (settings.emitter == wire::Emitter::NoiseTrace) {
            readings_dbm = noise_traces_dbm_.at(settings.number);
        }
        ns3::Create<Interferer>(*medium, settings, message.Tail<wire::AddInterferer>(), readings_dbm)
            ->StartAt(message.time_ns);
        return true;
    }
    default:
        return false;
    }
}

void World::AddRadio(uint16_t node, const wire::AddRadio& settings) {
    if (node != medium->radios().size()) {
        throw std::runtime_error("a radio is added out of order");
    }
    static NodeHost nobody; // a survey needs no hosts
    NodeHost& host = hosts_.empty() ? nobody : hosts_.at(settings.host);
    medium->AddRx(ns3::CreateObject<Radio>(node, settings, host, *medium, recorder));
    fates.directory.Add(node, settings.eui64, settings.short_address);
}
