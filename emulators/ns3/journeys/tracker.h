#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "channel/medium.h"
#include "journeys/head.h"
#include "journeys/outages.h"
#include "journeys/packet.h"
#include "notes/trace.h"

namespace journeys {

// Follows each packet from buffer to frame to buffer, by the notes of the nodes' stacks and by the air.
class Tracker {
public:
    using Stamp = Trace::Stamp;

    explicit Tracker(const Medium& medium) : medium_(medium) {}

    PacketPtr Make(uint16_t node, uint64_t time_ns, const std::optional<Head>& head);
    PacketPtr Find(const Head& head) const;
    void Forget(const Packet& packet);

    // Returns whether the packet has thereby arrived.
    bool Route(const Stamp& at, const wire::note::PacketRouted& note, const Head& head, PacketPtr packet);
    bool Wire(const Stamp& at, const wire::note::PacketWired& note, Packet& packet);
    void Hold(const Stamp& at, const wire::note::BufferHeld& note);
    void Drop(const Stamp& at, const wire::note::BufferDropped& note);
    void Free(const Stamp& at, uint32_t buffer);
    void FreeAll(const Stamp& at, Reason reason);
    void Build(const Stamp& at, const wire::note::FrameBuilt& note);
    void Finish(const Stamp& at, const wire::note::FrameFinished& note);
    void Take(const Stamp& at, const wire::note::FrameTaken& note);
    void Refuse(const Stamp& at, const wire::note::FrameRefused& note);
    void DropTaken(const Stamp& at, Reason reason);
    void Stop(const Stamp& at);
    void EndFrame(const ns3::Ptr<Signal>& signal);

    // The packet that the node has got in its last frame, if it is that one.
    PacketPtr Taken(uint16_t node, const Head& head);
    const PacketPtr& Routed(uint16_t node) { return StateOf(node).routed; }
    // kNoNode for a router.
    uint16_t ParentOf(uint16_t node) const { return node < nodes_.size() ? nodes_[node].parent : kNoNode; }
    // Whether it runs the built-in firmware, and so tells of itself.
    bool IsObserved(uint16_t node) const { return node < nodes_.size() && nodes_[node].is_observed; }
    const Packet* BeingSent(uint16_t node) { return StateOf(node).sending.packet.get(); }
    const Medium& medium() const { return medium_; }

    Outages outages;

private:
    struct Carried {
        PacketPtr packet;
        Frame* frame = nullptr;
    };

    struct Buffer {
        uint32_t number;
        PacketPtr packet;
        const Frame* source; // that it is a copy of, or the first fragment of what is being put together
        bool has_ended = false;
        std::vector<Frame*> frames = {};
    };

    struct NodeState {
        bool is_observed = false, is_off = false;
        uint16_t parent = kNoNode;
        uint16_t pan = kAnyPan; // that it last sent from
        std::vector<Buffer> buffers;
        PacketPtr routed;
        Carried sending, taken;
        uint32_t sending_buffer = 0;
        ns3::Ptr<Signal> strangers_frame;             // the last that it took, if that is of no known packet
        std::unordered_map<uint16_t, uint16_t> peers; // by short address
    };

    struct OnAir {
        uint32_t mic;
        uint64_t start_ns, end_ns;
        ns3::Ptr<Signal> strangers; // the frame itself, if its sender does not tell of it
        Carried carried;
    };

    NodeState& StateOf(uint16_t node) {
        if (nodes_.empty()) {
            nodes_.resize(medium_.radios().size() + 1); // the last is the server's
        }
        return nodes_[std::min<size_t>(node, nodes_.size() - 1)];
    }
    Buffer* BufferAt(uint16_t node, uint32_t number);
    void Release(uint16_t node, uint64_t time_ns, Buffer& buffer, Reason reason);
    const OnAir* FindOnAir(uint32_t mic) const;
    Frame& AddStrangersFrame(Packet& packet, const Signal& signal);
    Carried Recognise(const Signal& signal, uint32_t mark);
    void EndAck(const ns3::Ptr<Signal>& ack);

    const Medium& medium_;
    std::vector<NodeState> nodes_;
    std::unordered_map<uint64_t, PacketPtr> packets_; // the newest with each identity
    std::unordered_map<uint32_t, uint16_t> owners_;   // of each PAN's short addresses, as last used
    std::deque<OnAir> on_air_;
    std::array<uint32_t, 4096> on_air_by_mic_{}; // how many have each remainder, to spare a search for none
};

} // namespace journeys
