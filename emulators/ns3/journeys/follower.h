#pragma once

#include "journeys/register.h"

// What a node's data frames are for.
struct Errand {
    enum class Kind : uint8_t { Unknown, Upkeep, Flow, Other };

    Kind kind = Kind::Unknown;
    uint16_t flow = 0;   // a member's number
    bool is_own = false; // the node has made the packet
};

// Makes the rows of the journeys and losses tables. It stands between the medium and that one's observer.
class Follower final : public FrameObserver {
public:
    Follower(Trace& trace, const Medium& medium, FrameObserver& next);

    void StartFrame(Signal& frame) override { next_.StartFrame(frame); }
    void ReaddressFrame(Signal& frame) override { next_.ReaddressFrame(frame); }
    void EndFrame(const ns3::Ptr<Signal>& frame) override;

    // False for a message that is not for it.
    bool Obey(const Received& message, Link& controller);
    void Flush(Link& controller);

    Errand ErrandOf(uint16_t node) const { return node < errands_.size() ? errands_[node] : Errand{}; }
    // Called whenever a node's stack has built a data frame.
    std::function<void(uint16_t node, uint64_t time_ns, Errand errand)> on_errand;

private:
    using Stamp = Trace::Stamp;

    template <typename Note, typename Listener> void Listen(Listener listener);
    void ListenToWorkloads();
    void ListenToPackets();
    void ListenToFrames();
    void SettleUntil(uint64_t time_ns) {
        if (!checks_.empty() && checks_.front().first <= time_ns) {
            CheckPacketsUntil(time_ns);
        }
        register_.SettleUntil(time_ns);
    }
    void CheckPacketsUntil(uint64_t time_ns);
    journeys::PacketPtr Add(const Stamp& at, uint16_t origin, const std::optional<journeys::Head>& head,
                            const journeys::Cargo& cargo);
    journeys::PacketPtr Identify(const Stamp& at, const journeys::Head& head);
    void OnNotMade(const Stamp& at, journeys::Reason reason);
    void OnBuilt(const Stamp& at, const wire::note::FrameBuilt& note);

    Trace& trace_;
    FrameObserver& next_;
    journeys::Tracker tracker_;
    journeys::Loading loading_;
    journeys::Register register_;
    std::deque<std::pair<uint64_t, journeys::PacketPtr>> checks_; // when to see whether each can be forgotten
    std::vector<Errand> errands_;
    uint64_t flushed_ns_ = 0;
};
