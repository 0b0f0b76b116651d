#include "journeys/route_sheet.h"

namespace journeys {

void RouteSheet::Cover(Ranges& ranges, uint32_t from, uint32_t until) {
    std::erase_if(ranges, [&](const auto& range) {
        bool touches = range.first <= until && from <= range.second;
        if (touches) {
            from = std::min(from, range.first);
            until = std::max(until, range.second);
        }
        return touches;
    });
    ranges.emplace_back(from, until);
}

bool RouteSheet::CoversAll(const Ranges& ranges, uint32_t whole_bytes) {
    return ranges.size() == 1 && ranges[0].first == 0 && ranges[0].second >= whole_bytes;
}

void RouteSheet::Add(const Packet& packet, const Piece& piece, uint16_t member, uint64_t made_ns,
                     uint16_t target, uint16_t missed_by) {
    auto add = [&](uint16_t node, uint16_t next_node, uint64_t until_ns) {
        const Visit* visit = packet.VisitAt(node);
        wire::Hop hop{};
        hop.time_ns = node == packet.origin || !visit ? made_ns : visit->time_ns;
        hop.member = member;
        hop.sequence = piece.sequence;
        hop.is_bulk = packet.is_bulk;
        hop.is_reply = piece.is_reply;
        hop.node = node;
        hop.next_node = next_node;
        AddHop(packet, piece, hop, until_ns);
    };
    if (packet.is_multicast) {
        std::vector<const Visit*> way;
        for (const Visit* visit = packet.VisitAt(target);
             visit && visit->from != kNoNode && way.size() < packet.visits.size();
             visit = packet.VisitAt(visit->from)) {
            way.push_back(visit);
        }
        for (auto visit = way.rbegin(); visit != way.rend(); ++visit) {
            if (!(*visit)->is_by_wire) {
                add((*visit)->from, (*visit)->node, (*visit)->time_ns);
            }
        }
        if (missed_by != kNoNode) {
            add(target, missed_by, wire::kNeverNs);
        }
        return;
    }
    for (auto frame = packet.frames.begin(); frame != packet.frames.end(); ++frame) {
        auto is_alike = [&](const auto& other) {
            return other->node == (*frame)->node && other->to == (*frame)->to;
        };
        if (std::none_of(packet.frames.begin(), frame, is_alike)) {
            add((*frame)->node, (*frame)->to, wire::kNeverNs);
        }
    }
}

void RouteSheet::AddHop(const Packet& packet, const Piece& piece, wire::Hop hop, uint64_t until_ns) {
    auto line = std::ranges::find_if(lines_, [&](const Line& each) {
        return each.hop.node == hop.node && each.hop.next_node == hop.next_node &&
               each.hop.is_reply == hop.is_reply && each.hop.member == hop.member;
    });
    Line& own =
        line != lines_.end() ? *line : lines_.emplace_back(hop, uint32_t(piece.whole_bytes), Ranges{});
    uint64_t end_ns = own.hop.time_ns + own.hop.waited_ns;
    bool has_arrived = packet.is_multicast && packet.VisitAt(hop.next_node);
    // A sleepy child gets its own copy of a multicast, and hears none of those for all.
    bool has_own_copy = std::ranges::any_of(packet.frames, [&](const auto& frame) {
        return frame->node == hop.node && frame->to == hop.next_node && !frame->is_broadcast;
    });
    static Ranges taken;
    taken.clear();
    for (const auto& frame : packet.frames) {
        if (frame->node != hop.node || (has_own_copy ? frame->to != hop.next_node : !frame->is_broadcast) ||
            (frame->is_broadcast && (!frame->attempts.count || frame->attempts.start_ns > until_ns))) {
            continue;
        }
        own.hop.frames++;
        own.hop.attempts += frame->attempts.count;
        own.hop.is_indirect |= frame->is_indirect;
        if (frame->attempts.count && (!own.hop.frame || frame->attempts.first_number < own.hop.frame)) {
            own.hop.frame = frame->attempts.first_number;
        }
        end_ns = std::max(end_ns, frame->attempts.count ? frame->attempts.end_ns : frame->latest_ns);
        if (frame->is_taken) {
            Cover(taken, frame->offset, frame->end);
            has_arrived |= CoversAll(taken, frame->whole_bytes);
        }
    }
    own.hop.packets++;
    own.hop.time_ns = std::min<uint64_t>(+own.hop.time_ns, +hop.time_ns);
    own.hop.waited_ns = end_ns - own.hop.time_ns;
    if (has_arrived) {
        Cover(own.arrived, piece.offset, piece.offset + piece.count);
    }
}

void RouteSheet::Write(std::vector<wire::Hop>& rows) const {
    for (const Line& line : lines_) {
        rows.push_back(line.hop);
        rows.back().has_arrived = CoversAll(line.arrived, line.whole_bytes);
    }
}

} // namespace journeys
