#pragma once

#include <array>
#include <functional>

#include "link.h"

// Hands the notes of the nodes' observers (nodes/trace/trace.h) to those who listen, in the order of their
// times and then of their nodes.
//
// A note comes after the air's events up to its time, and before the radio requests from its time on. The
// air's clock may still be behind it, so a listener goes by the note's own time.
class Trace {
public:
    struct Stamp {
        uint16_t node; // or wire::kServerNode
        uint64_t time_ns;
        Bytes tail; // what follows the note's fixed fields
    };

    Trace() { instance_ = this; }
    Trace(const Trace&) = delete;

    // For the server's workloads, which are C.
    static Trace& Get() { return *instance_; }

    // The listener takes a `const Stamp&` and a `const T&`.
    template <typename T, typename Listener> void Listen(Listener listener) {
        listeners_[T::kKind].push_back([listener](const Received& note) {
            listener(Stamp{note.node, note.time_ns, note.Tail<T>()}, note.As<T>());
        });
    }

    // From a host, whose nodes run ahead of the clock.
    void Enqueue(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body);
    void DeliverBefore(uint64_t time_ns) {
        if (delivered_ < waiting_.size() && waiting_[delivered_].time_ns < time_ns) {
            DeliverDue(time_ns);
        }
    }
    void Deliver(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body);
    void Flush(Link& controller, uint64_t now_ns);

    bool is_on = false;

private:
    struct Waiting {
        uint64_t time_ns;
        uint16_t node;
        uint8_t kind;
        uint32_t body_at, body_bytes;
    };

    void DeliverDue(uint64_t before_ns);
    void DropDelivered();
    Bytes BodyOf(const Waiting& note) const { return {bodies_.data() + note.body_at, note.body_bytes}; }

    static inline Trace* instance_;

    std::array<std::vector<std::function<void(const Received&)>>, std::size(wire::note::kIsForController)>
        listeners_;
    std::vector<Waiting> waiting_;
    size_t delivered_ = 0; // the first so many of those
    std::vector<uint8_t> bodies_;
    size_t bodies_bytes_ = 0; // that are in use
    std::vector<uint8_t> for_controller_;
};
