#pragma once

#include <map>

#include "journeys/judge.h"
#include "journeys/route_sheet.h"

namespace journeys {

// A message or a packet is settled once nothing has been heard of it for this long. It is more than any wait
// that goes unseen, of which the longest is a member's before it answers a group.
constexpr uint64_t kQuietNs = 6 * kOneSecondNs;

// The flows' messages, from when they are made until they are settled and become rows.
class Register {
public:
    explicit Register(const Tracker& tracker) : tracker_(tracker) {}

    void AddMember(const wire::FollowMember& settings);
    const wire::FollowMember* SettingsOf(std::optional<uint16_t> member) const;

    void Make(uint64_t time_ns, const wire::note::MessageMade& note);
    void Release(uint64_t time_ns, const wire::note::MessageReleased& note);
    void Read(uint64_t time_ns, uint16_t node, const wire::note::MessageRead& note);
    void StopSource(uint64_t time_ns, uint16_t node);
    void Carry(const PacketPtr& packet, const Cargo& cargo);
    void CountArrival(const Packet& packet, uint16_t node);
    // Nothing more will be heard of it.
    void Retire(const Packet& packet);

    void SettleUntil(uint64_t time_ns) {
        if (!checks_.empty() && checks_.front().first <= time_ns) {
            CheckUntil(time_ns);
        }
    }
    void AddOpenVerdicts(uint64_t now_ns, bool has_drained, std::vector<Verdict>& rows) const;
    void WriteOpenHops();
    std::vector<wire::HopCount> HopCounts() const;

    std::vector<wire::Hop> hops;
    std::vector<Verdict> verdicts;

private:
    struct Member {
        wire::FollowMember settings{};
        std::vector<uint16_t> group;  // of the first of a multicast: all its members. Or else itself
        std::deque<PacketPtr> recent; // of any kind, and in both directions
        uint64_t progress_ns = 0;     // when a message last got through
        std::map<uint8_t, uint32_t> packets_by_hops;
    };

    struct Load {
        PacketPtr packet;
        Piece piece;
    };

    enum class Custody { Held, Released, CrowdedOut, LostWithPower };

    struct Message {
        uint64_t made_ns, let_go_ns = 0, replied_ns = 0;
        Custody custody = Custody::Held;
        std::vector<uint16_t> readers = {};
        std::vector<Load> loads = {};
        std::vector<PacketPtr> last_tries = {}; // the member's packets when its source gave up
        RouteSheet sheet = {};
    };

    using Key = std::pair<uint16_t, uint32_t>; // the flow and the sequence

    void CheckUntil(uint64_t time_ns);
    Message* Find(uint16_t flow, uint32_t sequence);
    void LetGo(const Key& key, Message& message, uint64_t time_ns, Custody custody);
    void EnterLoad(const Member& member, Message& message, const Load& load) const;
    void WriteHops(const Key& key, Message& message);
    void AddVerdicts(const Key& key, const Message& message, uint64_t now_ns, bool has_drained,
                     std::vector<Verdict>& rows) const;
    std::optional<Verdict> OfUnicast(const Member& member, const Message& message, uint64_t now_ns,
                                     bool has_drained) const;
    std::optional<Verdict> OfMulticast(const Member& member, const Message& message, uint64_t now_ns) const;
    template <typename Packets>
    std::optional<Verdict> UsualDeath(const Member& member, const Packets& packets, uint64_t since_ns,
                                      uint64_t now_ns) const;

    const Tracker& tracker_;
    std::vector<Member> members_;
    std::map<Key, Message> messages_;
    std::deque<std::pair<uint64_t, Key>> checks_; // when to see whether each is settled
};

} // namespace journeys
