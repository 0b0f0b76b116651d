#include "journeys/stack_drops.h"

void StackDrops::Watch() {
    WatchPackets();
    WatchBuffers();
}

void StackDrops::WatchPackets() {
    using namespace wire::note;
    using Stamp = Trace::Stamp;
    auto packet = [](const Stamp& at) { return Subject{0, {at.tail.begin(), at.tail.end()}}; };
    trace_.Listen<PacketRouted>(
        [=, this](const Stamp& at, const auto&) { stacks_[at.node].routed = packet(at); });
    trace_.Listen<PacketDropped>([=, this](const Stamp& at, const auto& note) {
        Add(at, note.reason, at.tail.empty() ? stacks_[at.node].routed : packet(at));
    });
    trace_.Listen<PacketWired>([=, this](const Stamp& at, const auto& note) {
        if (note.receiver == wire::kNoNode) {
            Add({note.sender, at.time_ns, {}}, Reason::NoWiredRoute, packet(at));
        }
    });
    trace_.Listen<FrameTaken>(
        [this](const Stamp& at, const auto& note) { stacks_[at.node].taken = {note.mic}; });
    trace_.Listen<FrameRefused>(
        [this](const Stamp& at, const auto& note) { Add(at, note.reason, {note.mic}); });
    trace_.Listen<FrameDropped>(
        [this](const Stamp& at, const auto& note) { Add(at, note.reason, stacks_[at.node].taken); });
}

void StackDrops::WatchBuffers() {
    using namespace wire::note;
    using Stamp = Trace::Stamp;
    trace_.Listen<BufferHeld>([this](const Stamp& at, const auto& note) {
        Stack& stack = stacks_[at.node];
        stack.buffers[+note.buffer] = note.is_frame ? stack.taken : stack.routed;
    });
    trace_.Listen<BufferDropped>([this](const Stamp& at, const auto& note) {
        Add(at, note.reason, stacks_[at.node].buffers[+note.buffer]);
    });
    trace_.Listen<BufferFreed>(
        [this](const Stamp& at, const auto& note) { stacks_[at.node].buffers.erase(+note.buffer); });
    trace_.Listen<FrameBuilt>(
        [this](const Stamp& at, const auto& note) { stacks_[at.node].sending_buffer = note.buffer; });
    trace_.Listen<FrameFinished>([this](const Stamp& at, const auto& note) {
        if (Stack& stack = stacks_[at.node]; note.sending == Sending::Busy) {
            uint64_t since_ns = at.time_ns - std::min(at.time_ns, RecentSignals::kMemoryNs);
            Add(at, Reason::ChannelBusy, stack.buffers[stack.sending_buffer],
                medium_.culprits().KeptBusy(at.node, since_ns).who);
        }
    });
    trace_.Listen<NodeStopped>([this](const Stamp& at, const auto&) {
        for (const auto& [buffer, subject] : std::exchange(stacks_[at.node], {}).buffers) {
            Add(at, Reason::PowerLost, subject);
        }
    });
}

void StackDrops::Add(const Trace::Stamp& at, wire::note::Reason reason, const Subject& subject,
                     uint16_t culprit) {
    if (subject.mic || !subject.head.empty()) {
        drops_.push_back({at.node, {at.time_ns, uint8_t(reason), culprit, subject.mic}, subject.head});
    }
}

void StackDrops::Flush(Link& controller) {
    for (const Drop& drop : std::exchange(drops_, {})) {
        controller.Send(drop.node, NowNs(), drop.message, drop.head);
    }
}
