#include "journeys/tracker.h"

#include "channel/physics.h"

namespace journeys {
namespace {

// Assumed: by then a node has dealt with what it has got, even after a signature or a handshake.
constexpr uint64_t kHandledWithinNs = 2 * kOneSecondNs;
constexpr uint16_t kToAll = 0xFFFF, kChildBits = 0x1FF;
constexpr size_t kMicFromEnd = 6;

bool IsDataFrame(const Signal& signal) {
    return signal.psdu.size() > kMicFromEnd && (signal.psdu[0] & 7) == 1;
}

void AddVisit(Packet& packet, uint16_t node, uint16_t from, uint64_t time_ns, bool is_by_wire = false) {
    if (!packet.VisitAt(node)) {
        const Visit* before = packet.VisitAt(from);
        packet.visits.push_back(
            {node, from, uint8_t((before ? before->hops : 0) + !is_by_wire), is_by_wire, time_ns});
    }
}

uint32_t InPan(uint16_t pan, uint64_t short_address) {
    return uint32_t(pan) << 16 | uint16_t(short_address);
}

bool Arrive(Packet& packet, uint16_t node) {
    bool is_new = !packet.HasArrivedAt(node);
    if (is_new) {
        packet.arrivals.push_back(node);
    }
    return is_new;
}

} // namespace

Tracker::Buffer* Tracker::BufferAt(uint16_t node, uint32_t number) {
    auto& buffers = StateOf(node).buffers;
    auto found = std::ranges::find(buffers, number, &Buffer::number);
    return found == buffers.end() ? nullptr : &*found;
}

PacketPtr Tracker::Make(uint16_t node, uint64_t time_ns, const std::optional<Head>& head) {
    auto packet = std::make_shared<Packet>();
    packet->origin = node;
    packet->made_ns = packet->latest_ns = time_ns;
    packet->visits.reserve(4);
    packet->frames.reserve(4);
    packet->visits.push_back({node, kNoNode, 0, false, time_ns});
    if (head) {
        packet->identity = head->identity;
        packet->is_multicast = head->is_multicast;
        packet->is_upkeep = head->is_upkeep;
        packet->limbo = Death{time_ns + kHandledWithinNs, node, Reason::Unseen};
        packets_[head->identity] = packet;
    }
    return packet;
}

PacketPtr Tracker::Find(const Head& head) const {
    auto found = packets_.find(head.identity);
    return found == packets_.end() ? nullptr : found->second;
}

void Tracker::Forget(const Packet& packet) {
    if (auto found = packets_.find(packet.identity); found != packets_.end() && &*found->second == &packet) {
        packets_.erase(found);
    }
}

PacketPtr Tracker::Taken(uint16_t node, const Head& head) {
    const PacketPtr& packet = StateOf(node).taken.packet;
    return packet && packet->identity == head.identity && packet->origin != node ? packet : nullptr;
}

bool Tracker::Route(const Stamp& at, const wire::note::PacketRouted& note, const Head& head,
                    PacketPtr packet) {
    NodeState& state = StateOf(at.node);
    packet->latest_ns = at.time_ns;
    if (state.taken.packet == packet) {
        AddVisit(*packet, at.node, state.taken.frame->node, at.time_ns);
    } else if (auto signal = std::exchange(state.strangers_frame, {}); signal && !packet->VisitAt(at.node)) {
        Frame& frame = AddStrangersFrame(*packet, *signal);
        frame.to = at.node;
        frame.MarkTaken();
        AddVisit(*packet, at.node, frame.node, at.time_ns);
    }
    Reason silence = note.is_for_node   ? Reason::Ignored
                     : note.is_for_mesh ? Reason::NotPassedOn
                                        : Reason::NoWayOut;
    packet->limbo = Death{at.time_ns + kHandledWithinNs, at.node, silence};
    state.routed = packet;
    return note.is_for_node && !head.is_tunnelled && Arrive(*packet, at.node);
}

bool Tracker::Wire(const Stamp& at, const wire::note::PacketWired& note, Packet& packet) {
    if (note.receiver == kNoNode) {
        packet.limbo.reset();
        packet.deaths.push_back({at.time_ns, note.sender, Reason::NoWiredRoute});
        return false;
    }
    bool is_for_server = note.receiver == wire::kServerNode;
    packet.latest_ns = at.time_ns + note.takes_ns;
    packet.limbo = Death{packet.latest_ns + kHandledWithinNs, note.receiver,
                         is_for_server ? Reason::Ignored : Reason::NotTaken};
    if (!outages.Overlap(note.receiver, at.time_ns, at.time_ns)) {
        AddVisit(packet, note.receiver, note.sender, packet.latest_ns, true);
    }
    return is_for_server && Arrive(packet, note.receiver);
}

void Tracker::Hold(const Stamp& at, const wire::note::BufferHeld& note) {
    Free(at, note.buffer);
    NodeState& state = StateOf(at.node);
    if (const PacketPtr& packet = note.is_frame ? state.taken.packet : state.routed) {
        packet->holders++;
        if (!note.is_frame) {
            packet->limbo.reset();
        }
        state.buffers.push_back({note.buffer, packet, note.is_frame ? state.taken.frame : nullptr});
    }
}

void Tracker::Drop(const Stamp& at, const wire::note::BufferDropped& note) {
    if (Buffer* buffer = BufferAt(at.node, note.buffer)) {
        bool is_of_a_part = note.reason == Reason::FragmentLate || note.reason == Reason::FragmentAstray;
        const Frame* sending = buffer->frames.empty() ? nullptr : buffer->frames.back();
        buffer->packet->deaths.push_back({at.time_ns, at.node, note.reason, sending, is_of_a_part});
        buffer->has_ended = true;
    }
}

void Tracker::Release(uint16_t node, uint64_t time_ns, Buffer& buffer, Reason reason) {
    Packet& packet = *buffer.packet;
    packet.holders--;
    packet.latest_ns = std::max(packet.latest_ns, time_ns);
    if (!buffer.has_ended) {
        const Frame* sending = buffer.frames.empty() ? nullptr : buffer.frames.back();
        packet.deaths.push_back({time_ns, node, reason, sending});
    }
}

// OpenThread lets a packet go without a word only once it has put it together, or its sleepy child is gone.
void Tracker::Free(const Stamp& at, uint32_t number) {
    if (Buffer* buffer = BufferAt(at.node, number)) {
        buffer->has_ended |= buffer->source != nullptr;
        Release(at.node, at.time_ns, *buffer, Reason::ChildGone);
        auto& buffers = StateOf(at.node).buffers;
        buffers.erase(buffers.begin() + (buffer - buffers.data()));
    }
}

void Tracker::FreeAll(const Stamp& at, Reason reason) {
    for (Buffer& buffer : std::exchange(StateOf(at.node).buffers, {})) {
        Release(at.node, at.time_ns, buffer, reason);
    }
}

void Tracker::Stop(const Stamp& at) {
    FreeAll(at, Reason::PowerLost);
    outages.Begin(at.node, at.time_ns);
    NodeState& state = StateOf(at.node);
    state.is_off = true;
    state.routed = nullptr;
    state.taken = {};
}

void Tracker::Build(const Stamp& at, const wire::note::FrameBuilt& note) {
    NodeState& state = StateOf(at.node);
    state.is_observed = true;
    if (std::exchange(state.is_off, false)) {
        outages.End(at.node, at.time_ns);
    }
    Buffer* buffer = BufferAt(at.node, note.buffer);
    state.sending_buffer = note.buffer;
    if (!buffer) {
        state.sending = {};
        return;
    }
    const Frame* source = buffer->source;
    uint16_t offset = source ? source->offset : note.offset;
    // It is built anew for each poll, and after it has given way to a child's.
    auto same = std::ranges::find_if(buffer->frames, [&](const Frame* frame) {
        return frame->sending == Sending::Unfinished && frame->offset == offset &&
               frame->destination == note.destination;
    });
    if (same != buffer->frames.end()) {
        state.sending = {buffer->packet, *same};
        return;
    }
    Frame& frame = *buffer->packet->frames.emplace_back(std::make_unique<Frame>());
    frame.node = at.node;
    frame.destination = note.destination;
    frame.offset = offset;
    frame.end = source ? source->end : note.end;
    frame.whole_bytes = source ? source->whole_bytes : note.whole_bytes;
    frame.is_relayed = source;
    frame.is_broadcast = note.destination == kToAll;
    frame.is_indirect = note.is_indirect;
    frame.mark = note.mark;
    frame.latest_ns = at.time_ns;
    if (auto peer = state.peers.find(note.destination); peer != state.peers.end()) {
        frame.to = peer->second;
    } else if (auto owner = owners_.find(InPan(state.pan, note.destination)); owner != owners_.end()) {
        frame.to = owner->second;
    }
    buffer->frames.push_back(&frame);
    state.sending = {buffer->packet, &frame};
}

void Tracker::Finish(const Stamp& at, const wire::note::FrameFinished& note) {
    NodeState& state = StateOf(at.node);
    const auto& [packet, frame] = state.sending;
    if (!frame || frame->sending != Sending::Unfinished) {
        return;
    }
    frame->sending = note.sending;
    if (note.sending != Sending::Sent) {
        frame->latest_ns = at.time_ns;
        if (note.tries && !frame->is_broadcast) { // the stack tells only how the last one went
            frame->sending = 2 * frame->attempts.count < note.tries ? Sending::Busy : Sending::NoAck;
        }
        if (frame->sending == Sending::Busy) {
            frame->kept_busy = medium_.culprits().KeptBusy(at.node, at.time_ns - RecentSignals::kMemoryNs);
        }
    } else if (!frame->is_broadcast && frame->to != kNoNode && !IsObserved(frame->to)) {
        frame->MarkTaken();
        AddVisit(*packet, frame->to, at.node, frame->latest_ns);
        packet->limbo = Death{at.time_ns + kHandledWithinNs, frame->to, Reason::Unseen};
    }
    if (Buffer* buffer = BufferAt(at.node, state.sending_buffer)) {
        buffer->has_ended |= note.sending != Sending::Sent || frame->is_relayed || frame->EndsPacket();
    }
}

void Tracker::EndAck(const ns3::Ptr<Signal>& ack) {
    Frame* frame = ack->addressee == kNoNode ? nullptr : StateOf(ack->addressee).sending.frame;
    if (frame && frame->attempts.count && frame->attempts.last_number == ack->sender->last_heard().number) {
        auto outcome = std::ranges::find(ack->outcomes, ack->addressee, &Outcome::node);
        if (outcome == ack->outcomes.end() || outcome->fate != wire::Fate::Delivered) {
            frame->lost_acks.push_back(ack);
        }
    }
}

void Tracker::EndFrame(const ns3::Ptr<Signal>& signal) {
    const Addressing& addressing = signal->addressing;
    if (addressing.is_ack) {
        EndAck(signal);
        return;
    }
    uint16_t sender = signal->origin;
    NodeState& state = StateOf(sender);
    state.pan = addressing.source_pan == kAnyPan ? state.pan : addressing.source_pan;
    if (addressing.source.IsShort()) {
        owners_[InPan(state.pan, addressing.source.value)] = sender;
        if (!(addressing.source.value & kChildBits)) {
            state.parent = kNoNode;
        } else if (!signal->is_broadcast) {
            state.parent = signal->addressee;
        }
    }
    if (!IsDataFrame(*signal)) {
        return;
    }
    if (const auto& [packet, frame] = state.sending; frame) {
        frame->AddAttempt(signal);
        packet->latest_ns = frame->latest_ns = NowNs();
        if (!frame->is_taken && signal->addressee != kNoNode) {
            frame->to = signal->addressee;
        }
    }
    while (!on_air_.empty() && on_air_.front().start_ns + kHandledWithinNs < NowNs()) {
        on_air_by_mic_[on_air_.front().mic % on_air_by_mic_.size()]--;
        on_air_.pop_front();
    }
    if (constexpr uint8_t kSecured = 8; signal->psdu[0] & kSecured) {
        uint32_t mic;
        std::memcpy(&mic, &signal->psdu[signal->psdu.size() - kMicFromEnd], sizeof mic);
        on_air_.push_back({mic, signal->start_ns, signal->EndNs(),
                           state.is_observed ? ns3::Ptr<Signal>() : signal, state.sending});
        on_air_by_mic_[mic % on_air_by_mic_.size()]++;
    }
}

const Tracker::OnAir* Tracker::FindOnAir(uint32_t mic) const {
    if (!on_air_by_mic_[mic % on_air_by_mic_.size()]) {
        return nullptr;
    }
    auto found =
        std::find_if(on_air_.rbegin(), on_air_.rend(), [&](const OnAir& each) { return each.mic == mic; });
    return found == on_air_.rend() ? nullptr : &*found;
}

// Of a node that runs another firmware, only the air tells. Its retries are the same bytes.
Frame& Tracker::AddStrangersFrame(Packet& packet, const Signal& signal) {
    Frame& frame = *packet.frames.emplace_back(std::make_unique<Frame>());
    frame.node = signal.origin;
    frame.end = frame.whole_bytes = 1;
    frame.is_relayed = true;
    frame.is_broadcast = signal.is_broadcast;
    frame.sending = Sending::Sent;
    frame.latest_ns = signal.EndNs();
    for (const OnAir& each : on_air_) {
        if (each.strangers && each.strangers->psdu == signal.psdu) {
            frame.AddAttempt(each.strangers);
        }
    }
    AddVisit(packet, frame.node, packet.limbo ? packet.limbo->node : packet.origin, signal.start_ns);
    return frame;
}

// Such a node passes a fragment on with the same payload that it got.
Tracker::Carried Tracker::Recognise(const Signal& signal, uint32_t mark) {
    for (auto each = on_air_.rbegin(); each != on_air_.rend(); ++each) {
        const auto& [packet, before] = each->carried;
        if (before && before->mark == mark && !before->is_broadcast && !IsObserved(before->to) &&
            before->to != kNoNode && before->node != signal.addressee) {
            Frame& frame = AddStrangersFrame(*packet, signal);
            frame.offset = before->offset;
            frame.end = before->end;
            frame.whole_bytes = before->whole_bytes;
            return {packet, &frame};
        }
    }
    return {};
}

void Tracker::Take(const Stamp& at, const wire::note::FrameTaken& note) {
    NodeState& state = StateOf(at.node);
    const OnAir* on_air = FindOnAir(note.mic);
    state.taken = on_air ? on_air->carried : Carried{};
    state.strangers_frame = nullptr;
    if (on_air && on_air->strangers && !IsObserved(on_air->strangers->origin)) {
        state.taken = Recognise(*on_air->strangers, note.mark);
        state.strangers_frame = state.taken.frame ? nullptr : on_air->strangers;
    }
    if (const auto& [packet, frame] = state.taken; frame && !frame->is_broadcast) {
        frame->MarkTaken();
        StateOf(frame->node).peers[frame->destination] = frame->to = at.node;
        if (!packet->is_multicast) { // a node has that only once it has all of it
            AddVisit(*packet, at.node, frame->node, on_air->end_ns);
        }
    }
}

void Tracker::Refuse(const Stamp& at, const wire::note::FrameRefused& note) {
    const OnAir* on_air = FindOnAir(note.mic);
    if (Frame* frame = on_air ? on_air->carried.frame : nullptr;
        frame && !frame->is_taken && !frame->RefusalBy(at.node)) {
        frame->to = frame->is_broadcast ? kNoNode : at.node;
        frame->refusals.emplace_back(at.node, note.reason);
    }
}

void Tracker::DropTaken(const Stamp& at, Reason reason) {
    if (const PacketPtr& packet = StateOf(at.node).taken.packet) {
        packet->deaths.push_back({at.time_ns, at.node, reason, nullptr, reason == Reason::FragmentAstray});
    }
}

} // namespace journeys
