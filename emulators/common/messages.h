// Writes and reads the messages that testbed/wire/link.py defines.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "link_messages.h"

using Bytes = std::span<const uint8_t>;

template <typename T> constexpr size_t kWireSize = std::is_empty_v<T> ? 0 : sizeof(T);

// std::ranges::copy goes byte by byte in GCC 12.
inline void CopyBytes(Bytes from, uint8_t* to) {
    if (!from.empty()) {
        std::memcpy(to, from.data(), from.size());
    }
}

template <typename T> Bytes AsBytes(const std::vector<T>& rows) {
    return {reinterpret_cast<const uint8_t*>(rows.data()), rows.size() * sizeof(T)};
}

template <typename T> std::vector<T> Rows(Bytes bytes) {
    if (bytes.size() % sizeof(T)) {
        throw std::runtime_error("a message ends in the middle of a row");
    }
    std::vector<T> rows(bytes.size() / sizeof(T));
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<uint8_t*>(rows.data()));
    return rows;
}

// Valid as long as the buffer that it came in.
struct Received {
    wire::Kind kind;
    uint16_t node;
    uint64_t time_ns;
    Bytes body;

    template <typename T> T As() const {
        Tail<T>(); // for its check
        T message;
        std::memcpy(&message, body.data(), kWireSize<T>);
        return message;
    }

    template <typename T> Bytes Tail() const {
        if (body.size() < kWireSize<T>) {
            throw std::runtime_error("a message is too short for its kind");
        }
        return body.subspan(kWireSize<T>);
    }
};

// Takes the first message off whole ones.
[[gnu::always_inline]] inline Received TakeMessage(Bytes& bytes) {
    const auto* start = reinterpret_cast<const wire::Header*>(bytes.data());
    if (bytes.size() < sizeof *start || bytes.size() - sizeof *start < start->size) [[unlikely]] {
        throw std::runtime_error("a message is cut short");
    }
    const wire::Header& header = *start;
    Bytes body = bytes.subspan(sizeof header, header.size);
    bytes = bytes.subspan(sizeof header + header.size);
    return {wire::Kind(header.kind), header.node, header.time_ns, body};
}

// Messages that wait to be handed over.
class Outbox {
public:
    Outbox() = default;
    Outbox(const Outbox&) = delete;

    template <typename T>
    [[gnu::always_inline]] void Send(uint16_t node, uint64_t time_ns, const T& message, Bytes tail = {}) {
        uint8_t* body = Begin(T::kKind, node, time_ns, kWireSize<T> + tail.size());
        std::memcpy(body, &message, kWireSize<T>);
        CopyBytes(tail, body + kWireSize<T>);
    }

    void Forward(const Received& message) {
        CopyBytes(message.body, Begin(message.kind, message.node, message.time_ns, message.body.size()));
    }

    void Swap(Outbox& other) {
        space_.swap(other.space_);
        std::swap(next_, other.next_);
    }

    // They last until the next message is sent.
    Bytes TakeAll() { return {space_.data(), std::exchange(next_, space_.data())}; }

private:
    // The compiler must assume that a written byte changes any member, so those are dealt with first.
    [[gnu::always_inline]] uint8_t* Begin(wire::Kind kind, uint16_t node, uint64_t time_ns, size_t size) {
        if (sizeof(wire::Header) + size > size_t(space_.data() + space_.size() - next_)) [[unlikely]] {
            Grow(sizeof(wire::Header) + size);
        }
        uint8_t* start = std::exchange(next_, next_ + sizeof(wire::Header) + size);
        new (start) wire::Header{uint32_t(size), uint16_t(kind), node, time_ns};
        return start + sizeof(wire::Header);
    }

    [[gnu::noinline]] void Grow(size_t more_bytes) {
        auto filled = size_t(next_ - space_.data());
        space_.resize(filled + more_bytes + 4096);
        next_ = space_.data() + filled;
    }

    std::vector<uint8_t> space_;
    uint8_t* next_ = nullptr;
};
