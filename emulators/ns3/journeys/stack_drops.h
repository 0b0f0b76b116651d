#pragma once

#include <map>

#include "channel/medium.h"
#include "notes/trace.h"

// Tells the controller what the built-in stacks drop, whoever made it. The flows of other firmware are
// followed through the capture, where a drop is only a silence.
class StackDrops {
public:
    StackDrops(Trace& trace, const Medium& medium) : trace_(trace), medium_(medium) {}

    // It costs nothing until then.
    void Watch();
    void Flush(Link& controller);

private:
    // A packet, or else a frame.
    struct Subject {
        uint32_t mic = 0;
        std::vector<uint8_t> head = {};
    };

    struct Stack {
        Subject taken, routed;
        std::map<uint32_t, Subject> buffers;
        uint32_t sending_buffer = 0;
    };

    struct Drop {
        uint16_t node;
        wire::StackDropped message;
        std::vector<uint8_t> head;
    };

    void WatchPackets();
    void WatchBuffers();
    void Add(const Trace::Stamp& at, wire::note::Reason reason, const Subject& subject,
             uint16_t culprit = wire::kNoNode);

    Trace& trace_;
    const Medium& medium_;
    std::map<uint16_t, Stack> stacks_;
    std::vector<Drop> drops_;
};
