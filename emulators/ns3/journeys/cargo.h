#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "journeys/head.h"

namespace journeys {

using Piece = wire::note::PieceLoaded;

struct Cargo {
    std::optional<uint16_t> flow;
    std::vector<Piece> pieces;
    bool has_payload = false; // as opposed to a handshake's datagram, or TCP's bare acknowledgement
};

// Works out what each packet carries, from what the workloads of its node have just done.
class Loading {
public:
    void Load(uint16_t node, const Piece& piece);
    void Announce(uint16_t node, const wire::note::DatagramComes& datagram) {
        docks_[node].datagram = datagram;
    }
    void Announce(uint16_t node, const wire::note::SegmentComes& segment) { docks_[node].segment = segment; }
    std::optional<uint16_t> LoadedFlow(uint16_t node);
    // With TLS, what is written is one record.
    void Write(uint16_t node, const wire::note::StreamWritten& written, bool is_record);
    void ClearStream(uint16_t node, uint32_t stream) { docks_[node].streams.erase(stream); }
    void ClearNode(uint16_t node) { docks_.erase(node); }

    // For the packet that the node has made.
    Cargo Take(uint16_t node, const Head& head);
    // For the one that it could not make.
    Cargo TakeUnsent(uint16_t node);
    // For one that nobody was seen to make.
    std::optional<uint16_t> FlowOf(const Head& head);

private:
    struct Placed {
        uint32_t at;
        Piece piece;
    };

    struct Stream {
        uint32_t written_bytes = 0;
        std::deque<Placed> pieces;
    };

    struct Dock {
        std::vector<Piece> loaded;
        std::optional<wire::note::DatagramComes> datagram;
        std::optional<wire::note::SegmentComes> segment;
        std::map<uint32_t, Stream> streams;
    };

    static Cargo TakeSegment(Dock& dock);
    static Cargo TakeDatagram(Dock& dock);
    void Remember(uint64_t conversation, uint16_t flow);

    std::unordered_map<uint16_t, Dock> docks_;
    std::unordered_map<uint64_t, uint16_t> conversations_, older_conversations_;
};

} // namespace journeys
