#include "journeys/register.h"

#include <ranges>

namespace journeys {
namespace {

constexpr size_t kRecentPackets = 12; // the tries of a CoAP exchange and their answers
constexpr size_t kLoadsKept = 16;     // of a long message; those before are added up as it goes

bool IsQuiet(const Packet& packet, uint64_t now_ns) {
    return !packet.holders && packet.latest_ns + kQuietNs <= now_ns;
}

} // namespace

void Register::AddMember(const wire::FollowMember& settings) {
    members_.resize(std::max<size_t>(members_.size(), settings.member + 1u));
    members_[settings.member].settings = settings;
    members_.at(settings.flow).group.push_back(settings.member);
}

const wire::FollowMember* Register::SettingsOf(std::optional<uint16_t> member) const {
    return member && *member < members_.size() ? &members_[*member].settings : nullptr;
}

Register::Message* Register::Find(uint16_t flow, uint32_t sequence) {
    auto found = messages_.find({flow, sequence});
    return found == messages_.end() ? nullptr : &found->second;
}

void Register::Make(uint64_t time_ns, const wire::note::MessageMade& note) {
    if (const auto* settings = SettingsOf(+note.flow); settings && settings->has_journeys) {
        Message& message =
            messages_.try_emplace({+note.flow, +note.sequence}, Message{time_ns}).first->second;
        message.custody = Custody::Held; // a transfer's source gets it again after a reboot
    }
}

void Register::LetGo(const Key& key, Message& message, uint64_t time_ns, Custody custody) {
    if (message.custody != Custody::Held) {
        return;
    }
    message.custody = custody;
    message.let_go_ns = time_ns;
    Member& member = members_[key.first];
    if (member.settings.is_reliable && message.readers.empty()) {
        message.last_tries.assign(member.recent.begin(), member.recent.end());
    }
    checks_.push_back({time_ns + kQuietNs, key});
}

void Register::Release(uint64_t time_ns, const wire::note::MessageReleased& note) {
    if (Message* message = Find(note.flow, note.sequence)) {
        LetGo({+note.flow, +note.sequence}, *message, time_ns,
              note.is_crowded_out ? Custody::CrowdedOut : Custody::Released);
        if (Member& member = members_[note.flow];
            member.settings.is_sealed) { // nobody tells of reading those
            member.progress_ns = time_ns;
        }
    }
}

void Register::Read(uint64_t time_ns, uint16_t node, const wire::note::MessageRead& note) {
    if (Message* message = Find(note.flow, note.sequence)) {
        message->readers.push_back(node);
        members_[note.flow].progress_ns = time_ns;
    }
}

void Register::StopSource(uint64_t time_ns, uint16_t node) {
    for (auto& [key, message] : messages_) {
        if (const auto& settings = members_[key.first].settings;
            settings.source == node && !settings.is_transfer) {
            LetGo(key, message, time_ns, Custody::LostWithPower);
        }
    }
}

void Register::Carry(const PacketPtr& packet, const Cargo& cargo) {
    const auto* settings = SettingsOf(cargo.flow);
    if (!settings) {
        return;
    }
    Member& member = members_[packet->member = *cargo.flow];
    if (!settings->has_journeys) {
        return;
    }
    packet->is_bulk = settings->is_bulk && cargo.has_payload && packet->origin == settings->source;
    if (!settings->is_bulk && (settings->is_reliable || settings->is_secure || cargo.pieces.empty())) {
        member.recent.push_back(packet);
        if (member.recent.size() > kRecentPackets) {
            member.recent.pop_front();
        }
    }
    for (const Piece& piece : cargo.pieces) {
        Message* message = Find(piece.flow, piece.sequence);
        if (!message) {
            continue;
        }
        auto& loads = message->loads;
        if (!loads.empty() && loads.back().packet == packet) { // it was written to the stream in parts
            loads.back().piece.count = uint16_t(piece.offset + piece.count - loads.back().piece.offset);
            continue;
        }
        if (piece.is_reply && !message->replied_ns) {
            message->replied_ns = packet->made_ns;
        }
        loads.push_back({packet, piece});
        while (!settings->is_multicast && loads.size() > kLoadsKept &&
               IsQuiet(*loads[0].packet, packet->made_ns)) {
            EnterLoad(member, *message, loads[0]);
            loads.erase(loads.begin());
        }
    }
}

void Register::CountArrival(const Packet& packet, uint16_t node) {
    const Visit* visit = packet.VisitAt(node);
    if (packet.member == kNoMember || !visit) {
        return;
    }
    for (uint16_t number : members_[packet.member].group) {
        Member& member = members_[number];
        if (member.settings.source == packet.origin && member.settings.target == node) {
            member.packets_by_hops[visit->hops]++;
        }
    }
}

void Register::Retire(const Packet& packet) {
    if (packet.is_bulk) {
        RouteSheet sheet;
        sheet.Add(packet, {packet.member, 0, false, 0, 1, 1}, packet.member, packet.made_ns);
        sheet.Write(hops);
    }
}

void Register::EnterLoad(const Member& first, Message& message, const Load& load) const {
    const Packet& packet = *load.packet;
    bool is_groups = first.settings.is_multicast;
    for (uint16_t member : first.group) {
        uint16_t target = members_[member].settings.target;
        if (load.piece.is_reply) {
            if (!is_groups || target == packet.origin) {
                message.sheet.Add(packet, load.piece, member,
                                  is_groups ? packet.made_ns : message.replied_ns);
            }
        } else if (packet.is_multicast && !packet.VisitAt(target)) {
            Verdict end = Judge(tracker_, packet.latest_ns + kQuietNs).OfMulticast(packet, target);
            message.sheet.Add(packet, load.piece, member, message.made_ns, end.node,
                              end.has_frame ? end.next_node : kNoNode);
        } else {
            message.sheet.Add(packet, load.piece, member, message.made_ns, target);
        }
    }
}

void Register::WriteHops(const Key& key, Message& message) {
    for (const Load& load : message.loads) {
        EnterLoad(members_[key.first], message, load);
    }
    message.sheet.Write(hops);
}

void Register::CheckUntil(uint64_t time_ns) {
    for (; !checks_.empty() && checks_.front().first <= time_ns; checks_.pop_front()) {
        auto [due_ns, key] = checks_.front();
        auto found = messages_.find(key);
        if (found == messages_.end() || found->second.custody == Custody::Held) {
            continue;
        }
        Message& message = found->second;
        auto is_done = [&](const Load& load) {
            const Packet& packet = *load.packet;
            bool is_read = !message.readers.empty() && !packet.is_multicast;
            return is_read ? !packet.holders : IsQuiet(packet, due_ns);
        };
        if (!std::ranges::all_of(message.loads, is_done)) {
            checks_.push_back({due_ns + kQuietNs, key});
            continue;
        }
        size_t before = verdicts.size();
        AddVerdicts(key, message, due_ns, false, verdicts);
        for (Verdict& verdict : verdicts | std::views::drop(before)) {
            verdict.is_settled = true;
        }
        WriteHops(key, message);
        messages_.erase(found);
    }
}

void Register::AddOpenVerdicts(uint64_t now_ns, bool has_drained, std::vector<Verdict>& rows) const {
    for (const auto& [key, message] : messages_) {
        AddVerdicts(key, message, now_ns, has_drained, rows);
    }
}

void Register::WriteOpenHops() {
    for (auto& [key, message] : messages_) {
        WriteHops(key, message);
    }
    messages_.clear();
}

std::vector<wire::HopCount> Register::HopCounts() const {
    std::vector<wire::HopCount> rows;
    for (const Member& member : members_) {
        for (auto [hop_count, packets] : member.packets_by_hops) {
            rows.push_back({member.settings.member, hop_count, packets});
        }
    }
    return rows;
}

void Register::AddVerdicts(const Key& key, const Message& message, uint64_t now_ns, bool has_drained,
                           std::vector<Verdict>& rows) const {
    for (uint16_t number : members_[key.first].group) {
        const Member& member = members_[number];
        bool is_groups = member.settings.is_multicast;
        if (is_groups ? std::ranges::count(message.readers, +member.settings.target)
                      : message.readers.size()) {
            continue;
        }
        auto verdict = is_groups && !message.loads.empty() ? OfMulticast(member, message, now_ns)
                                                           : OfUnicast(member, message, now_ns, has_drained);
        if (verdict) {
            verdict->member = number;
            verdict->sequence = key.second;
            rows.push_back(*verdict);
        }
    }
}

// A message also dies of the loss of a handshake, an acknowledgement or an earlier piece of its stream.
// It takes the last death of the commonest kind, as one packet of many may end in some other way.
template <typename Packets>
std::optional<Verdict> Register::UsualDeath(const Member& member, const Packets& packets, uint64_t since_ns,
                                            uint64_t now_ns) const {
    std::vector<Verdict> deaths;
    for (const PacketPtr& packet : packets | std::views::reverse) {
        Verdict verdict = Judge(tracker_, now_ns).Of(*packet);
        // That there is no session says less than what befell its handshake.
        if (packet->made_ns >= since_ns && !Is(verdict, Reason::UnderWay) && !Is(verdict, Reason::Ignored) &&
            !Is(verdict, Reason::NoSession)) {
            verdict.is_reply = packet->origin != member.settings.source;
            deaths.push_back(verdict);
        }
    }
    auto usual = std::ranges::max_element(deaths, {}, [&](const Verdict& death) {
        return std::ranges::count_if(
            deaths, [&](const Verdict& other) { return other.why == death.why && other.node == death.node; });
    });
    return usual == deaths.end() ? std::nullopt : std::optional(*usual);
}

std::optional<Verdict> Register::OfUnicast(const Member& member, const Message& message, uint64_t now_ns,
                                           bool has_drained) const {
    const wire::FollowMember& settings = member.settings;
    Judge judge(tracker_, now_ns);
    auto of_load = [&](const Load& load) {
        Verdict verdict = judge.Of(*load.packet);
        verdict.is_reply = load.piece.is_reply;
        return verdict;
    };
    bool is_held = message.custody == Custody::Held;
    if (is_held && has_drained && !settings.is_transfer && member.progress_ns + kQuietNs < now_ns) {
        if (auto death = UsualDeath(member, member.recent, member.progress_ns, now_ns)) {
            death->time_ns = std::max<uint64_t>(+death->time_ns, message.made_ns);
            return death;
        }
    }
    for (const Load& load : message.loads | std::views::reverse) {
        if (Verdict verdict = of_load(load); Is(verdict, Reason::UnderWay)) {
            return verdict;
        }
    }
    if (is_held) {
        return VerdictAt(now_ns, settings.source, Reason::WaitsAtSource);
    }
    if (message.custody != Custody::Released) {
        return VerdictAt(message.let_go_ns, settings.source,
                         message.custody == Custody::CrowdedOut ? Reason::CrowdedOut : Reason::PowerLost);
    }
    if (message.loads.empty()) {
        bool is_fresh = now_ns < message.let_go_ns + kOneSecondNs;
        bool was_cut =
            tracker_.outages.Overlap(settings.source, message.let_go_ns, message.let_go_ns + kOneSecondNs);
        return VerdictAt(message.let_go_ns, settings.source,
                         was_cut    ? Reason::PowerLost
                         : is_fresh ? Reason::UnderWay
                                    : Reason::Unseen);
    }
    const Load& last = message.loads.back();
    Verdict verdict = of_load(last);
    if (Is(verdict, Reason::Ignored) && settings.is_sealed) {
        return {}; // only the controller can tell which message the server has read
    }
    if (Is(verdict, Reason::Ignored) || Is(verdict, Reason::NoSession)) {
        uint64_t since_ns = Is(verdict, Reason::Ignored) ? last.packet->made_ns : message.made_ns;
        return UsualDeath(member, message.last_tries, since_ns, now_ns).value_or(verdict);
    }
    return verdict;
}

std::optional<Verdict> Register::OfMulticast(const Member& member, const Message& message,
                                             uint64_t now_ns) const {
    Judge judge(tracker_, now_ns);
    for (const Load& load : message.loads) {
        if (load.piece.is_reply && load.packet->origin == member.settings.target) {
            Verdict verdict = judge.Of(*load.packet);
            verdict.is_reply = true;
            return load.packet->HasArrivedAt(member.settings.source) ? std::nullopt : std::optional(verdict);
        }
    }
    const Packet& packet = *message.loads[0].packet;
    return packet.is_multicast ? judge.OfMulticast(packet, member.settings.target) : judge.Of(packet);
}

} // namespace journeys
