#include "journeys/follower.h"

#include "channel/physics.h"

namespace {

// Each message costs the controller more than many rows do.
constexpr uint64_t kRowsWaitNs = 5 * journeys::kOneSecondNs;

} // namespace

Follower::Follower(Trace& trace, const Medium& medium, FrameObserver& next)
    : trace_(trace), next_(next), tracker_(medium), register_(tracker_) {
    ListenToWorkloads();
    ListenToPackets();
    ListenToFrames();
}

// All that is due comes first, so that no row depends on when the controller stops the air.
template <typename Note, typename Listener> void Follower::Listen(Listener listener) {
    trace_.Listen<Note>([this, listener](const Stamp& at, const Note& note) {
        SettleUntil(at.time_ns);
        listener(at, note);
    });
}

void Follower::ListenToWorkloads() {
    using namespace wire::note;
    Listen<MessageMade>([this](const Stamp& at, const auto& note) { register_.Make(at.time_ns, note); });
    Listen<MessageReleased>(
        [this](const Stamp& at, const auto& note) { register_.Release(at.time_ns, note); });
    Listen<MessageRead>(
        [this](const Stamp& at, const auto& note) { register_.Read(at.time_ns, at.node, note); });
    Listen<PieceLoaded>([this](const Stamp& at, const auto& note) { loading_.Load(at.node, note); });
    Listen<DatagramComes>([this](const Stamp& at, const auto& note) { loading_.Announce(at.node, note); });
    Listen<SegmentComes>([this](const Stamp& at, const auto& note) { loading_.Announce(at.node, note); });
    Listen<StreamCleared>(
        [this](const Stamp& at, const auto& note) { loading_.ClearStream(at.node, note.stream); });
    Listen<StreamWritten>([this](const Stamp& at, const auto& note) {
        const auto* settings = register_.SettingsOf(loading_.LoadedFlow(at.node));
        loading_.Write(at.node, note, settings && settings->is_secure);
    });
    Listen<NodeStopped>([this](const Stamp& at, const auto&) {
        tracker_.Stop(at);
        loading_.ClearNode(at.node);
        register_.StopSource(at.time_ns, at.node);
    });
}

void Follower::ListenToPackets() {
    using namespace wire::note;
    using journeys::Head;
    Listen<PacketMade>([this](const Stamp& at, const auto&) {
        if (auto head = Head::Read(at.tail)) {
            Add(at, at.node, head, loading_.Take(at.node, *head));
        }
    });
    Listen<PacketNotMade>([this](const Stamp& at, const auto& note) { OnNotMade(at, note.reason); });
    Listen<PacketRouted>([this](const Stamp& at, const auto& note) {
        if (auto head = Head::Read(at.tail)) {
            if (auto packet = Identify(at, *head); tracker_.Route(at, note, *head, packet)) {
                register_.CountArrival(*packet, at.node);
            }
        }
    });
    Listen<PacketWired>([this](const Stamp& at, const auto& note) {
        if (auto head = Head::Read(at.tail)) {
            if (auto packet = Identify(at, *head); tracker_.Wire(at, note, *packet)) {
                register_.CountArrival(*packet, note.receiver);
            }
        }
    });
    Listen<PacketDropped>([this](const Stamp& at, const auto& note) {
        auto head = Head::Read(at.tail);
        if (auto packet = head ? Identify(at, *head) : tracker_.Routed(at.node)) {
            packet->deaths.push_back({at.time_ns, at.node, note.reason});
        }
    });
    Listen<BufferHeld>([this](const Stamp& at, const auto& note) { tracker_.Hold(at, note); });
    Listen<BufferDropped>([this](const Stamp& at, const auto& note) { tracker_.Drop(at, note); });
    Listen<BufferFreed>([this](const Stamp& at, const auto& note) { tracker_.Free(at, note.buffer); });
    Listen<ForwardingStopped>(
        [this](const Stamp& at, const auto&) { tracker_.FreeAll(at, Reason::ThreadStopped); });
}

void Follower::ListenToFrames() {
    using namespace wire::note;
    Listen<FrameBuilt>([this](const Stamp& at, const auto& note) { OnBuilt(at, note); });
    Listen<FrameFinished>([this](const Stamp& at, const auto& note) { tracker_.Finish(at, note); });
    Listen<FrameTaken>([this](const Stamp& at, const auto& note) { tracker_.Take(at, note); });
    Listen<FrameRefused>([this](const Stamp& at, const auto& note) { tracker_.Refuse(at, note); });
    Listen<FrameDropped>([this](const Stamp& at, const auto& note) { tracker_.DropTaken(at, note.reason); });
}

journeys::PacketPtr Follower::Add(const Stamp& at, uint16_t origin, const std::optional<journeys::Head>& head,
                                  const journeys::Cargo& cargo) {
    auto packet = tracker_.Make(origin, at.time_ns, head);
    register_.Carry(packet, cargo);
    checks_.push_back({at.time_ns + journeys::kQuietNs, packet});
    return packet;
}

// One that nobody was seen to make is from another firmware, or from Linux.
journeys::PacketPtr Follower::Identify(const Stamp& at, const journeys::Head& head) {
    auto packet = tracker_.Taken(at.node, head);
    packet = packet ? packet : tracker_.Find(head);
    return packet ? packet : Add(at, wire::kNoNode, head, {loading_.FlowOf(head), {}});
}

void Follower::OnNotMade(const Stamp& at, journeys::Reason reason) {
    journeys::Cargo cargo = loading_.TakeUnsent(at.node);
    journeys::PacketPtr packet = cargo.flow ? Add(at, at.node, {}, cargo) : tracker_.Routed(at.node);
    // With no cargo it was the stack's own answer, as to a ping.
    bool is_answer = packet && packet->HasArrivedAt(at.node) && at.time_ns - packet->latest_ns < 10'000'000;
    if (cargo.flow || is_answer) {
        packet->deaths.push_back({at.time_ns, at.node, reason});
    }
}

void Follower::OnBuilt(const Stamp& at, const wire::note::FrameBuilt& note) {
    tracker_.Build(at, note);
    const journeys::Packet* packet = tracker_.BeingSent(at.node);
    Errand errand{note.buffer ? Errand::Kind::Unknown : Errand::Kind::Upkeep, 0, !note.buffer};
    if (packet) {
        errand.kind = packet->member != journeys::kNoMember ? Errand::Kind::Flow
                      : packet->is_upkeep                   ? Errand::Kind::Upkeep
                                                            : Errand::Kind::Other;
        errand.flow = packet->member;
        errand.is_own = packet->origin == at.node;
    }
    errands_.resize(tracker_.medium().radios().size());
    errands_[at.node] = errand;
    if (on_errand) {
        on_errand(at.node, at.time_ns, errand);
    }
}

void Follower::EndFrame(const ns3::Ptr<Signal>& frame) {
    next_.EndFrame(frame);
    if (trace_.is_on) {
        SettleUntil(NowNs());
        tracker_.EndFrame(frame);
    }
}

void Follower::CheckPacketsUntil(uint64_t time_ns) {
    for (; !checks_.empty() && checks_.front().first <= time_ns; checks_.pop_front()) {
        auto [due_ns, packet] = std::move(checks_.front());
        register_.SettleUntil(due_ns);
        if (packet->holders || packet->latest_ns + journeys::kQuietNs / 2 > due_ns) {
            checks_.push_back({due_ns + journeys::kQuietNs, packet});
        } else {
            register_.Retire(*packet);
            tracker_.Forget(*packet);
        }
    }
}

bool Follower::Obey(const Received& message, Link& controller) {
    using wire::Kind;
    if (message.kind == Kind::FollowMember) {
        register_.AddMember(message.As<wire::FollowMember>());
    } else if (message.kind == Kind::AskVerdicts) {
        SettleUntil(NowNs());
        auto rows = register_.verdicts; // they come again with the next flush
        for (auto& row : rows) {
            row.is_settled = false;
        }
        register_.AddOpenVerdicts(NowNs(), message.As<wire::AskVerdicts>().has_drained, rows);
        controller.Send(0, NowNs(), wire::Verdicts{}, AsBytes(rows));
    } else if (message.kind == Kind::AskLastHops) {
        for (const auto& check : std::exchange(checks_, {})) {
            register_.Retire(*check.second);
        }
        register_.WriteOpenHops();
        controller.Send(0, NowNs(), wire::Hops{}, AsBytes(std::exchange(register_.hops, {})));
    } else if (message.kind == Kind::AskHopCounts) {
        controller.Send(0, NowNs(), wire::HopCounts{}, AsBytes(register_.HopCounts()));
    } else {
        return false;
    }
    return true;
}

// It goes by whole seconds, so that the rows' order does not depend on how the run is stepped.
void Follower::Flush(Link& controller) {
    if (NowNs() % journeys::kOneSecondNs || NowNs() / kRowsWaitNs == flushed_ns_ / kRowsWaitNs) {
        return;
    }
    flushed_ns_ = NowNs();
    SettleUntil(NowNs());
    if (!register_.hops.empty()) {
        controller.Send(0, NowNs(), wire::Hops{}, AsBytes(register_.hops));
        register_.hops.clear();
    }
    if (!register_.verdicts.empty()) {
        controller.Send(0, NowNs(), wire::Verdicts{}, AsBytes(register_.verdicts));
        register_.verdicts.clear();
    }
}
