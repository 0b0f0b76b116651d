#include "journeys/cargo.h"

#include <algorithm>
#include <utility>

namespace journeys {
namespace {

constexpr uint32_t kRecordHeadBytes = 13, kRecordBytes = 21; // TLS with CCM-8: around the content
constexpr uint32_t kLargestWindowBytes = 1 << 16;            // nothing older is sent again
constexpr size_t kConversationsKept = 1 << 16;               // far more than are open at once

// Those bytes of it that lie from `from` until `until`, which count from its own start.
Piece Cut(Piece piece, int32_t from, int32_t until) {
    from = std::max(from, 0);
    piece.offset += uint32_t(from);
    piece.count = uint16_t(std::min<int32_t>(until, piece.count) - from);
    return piece;
}

} // namespace

void Loading::Load(uint16_t node, const Piece& piece) {
    std::vector<Piece>& loaded = docks_[node].loaded;
    if (!loaded.empty() && loaded.back().flow != piece.flow) {
        loaded.clear(); // they were never sent
    }
    loaded.push_back(piece);
}

std::optional<uint16_t> Loading::LoadedFlow(uint16_t node) {
    const std::vector<Piece>& loaded = docks_[node].loaded;
    return loaded.empty() ? std::nullopt : std::optional(uint16_t(loaded[0].flow));
}

void Loading::Write(uint16_t node, const wire::note::StreamWritten& written, bool is_record) {
    Dock& dock = docks_[node];
    Stream& stream = dock.streams[written.stream];
    uint32_t at = stream.written_bytes + (is_record ? kRecordHeadBytes : 0);
    int32_t left_bytes = written.count - int32_t(is_record ? kRecordBytes : 0);
    for (Piece& piece : dock.loaded) {
        if (left_bytes > 0) {
            Piece part = Cut(piece, 0, left_bytes);
            stream.pieces.push_back({at, part});
            at += part.count;
            left_bytes -= part.count;
            piece = Cut(piece, part.count, piece.count);
        }
    }
    std::erase_if(dock.loaded, [](const Piece& piece) { return !piece.count; });
    stream.written_bytes += written.count;
    while (!stream.pieces.empty() &&
           stream.written_bytes - stream.pieces[0].at - stream.pieces[0].piece.count > kLargestWindowBytes) {
        stream.pieces.pop_front();
    }
}

Cargo Loading::TakeSegment(Dock& dock) {
    auto segment = *std::exchange(dock.segment, {});
    Cargo cargo{uint16_t(segment.flow), {}, segment.count > 0};
    const auto& pieces = dock.streams[segment.stream].pieces;
    auto start_in = [&](const Placed& placed) { return int32_t(segment.offset - placed.at); };
    auto placed = std::ranges::partition_point(
        pieces, [&](const Placed& each) { return start_in(each) >= each.piece.count; });
    for (; segment.count && placed != pieces.end() && start_in(*placed) + segment.count > 0; ++placed) {
        cargo.pieces.push_back(Cut(placed->piece, start_in(*placed), start_in(*placed) + segment.count));
    }
    return cargo;
}

Cargo Loading::TakeDatagram(Dock& dock) {
    auto datagram = std::exchange(dock.datagram, {});
    Cargo cargo{datagram ? std::optional(uint16_t(datagram->flow)) : std::nullopt, {}, false};
    if (!datagram || !datagram->is_aside) {
        cargo.has_payload = true;
        cargo.pieces = std::exchange(dock.loaded, {});
    }
    return cargo;
}

Cargo Loading::Take(uint16_t node, const Head& head) {
    if (head.is_upkeep) {
        return {};
    }
    if (head.is_echo_reply) { // the stack makes it, with all of the message
        return {head.echoed_flow, {{*head.echoed_flow, head.echoed_sequence, true, 0, 1, 1}}, true};
    }
    Dock& dock = docks_[node];
    Cargo cargo = !head.is_tcp ? TakeDatagram(dock) : dock.segment ? TakeSegment(dock) : Cargo{};
    if (!cargo.pieces.empty()) {
        cargo.flow = uint16_t(cargo.pieces[0].flow);
    }
    if (!cargo.flow) {
        cargo.flow = FlowOf(head);
    } else if (head.conversation) {
        Remember(head.conversation, *cargo.flow);
    }
    return cargo;
}

Cargo Loading::TakeUnsent(uint16_t node) {
    Dock& dock = docks_[node];
    Cargo cargo = dock.segment ? TakeSegment(dock) : TakeDatagram(dock);
    if (!cargo.pieces.empty()) {
        cargo.flow = uint16_t(cargo.pieces[0].flow);
    }
    return cargo;
}

std::optional<uint16_t> Loading::FlowOf(const Head& head) {
    for (auto* known : {&conversations_, &older_conversations_}) {
        if (auto found = known->find(head.conversation); found != known->end()) {
            return found->second;
        }
    }
    return head.echoed_flow;
}

void Loading::Remember(uint64_t conversation, uint16_t flow) {
    if (conversations_.size() >= kConversationsKept) {
        older_conversations_ = std::exchange(conversations_, {});
    }
    conversations_[conversation] = flow;
}

} // namespace journeys
