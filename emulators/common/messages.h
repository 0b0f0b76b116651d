// Writes and reads the messages that testbed/wire/link.py defines.
#pragma once

#include <algorithm>
#include <cstring>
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
inline Received TakeMessage(Bytes& bytes) {
    wire::Header header{};
    if (bytes.size() >= sizeof header) {
        std::memcpy(&header, bytes.data(), sizeof header);
    }
    if (bytes.size() < sizeof header + header.size) {
        throw std::runtime_error("a message is cut short");
    }
    Bytes body = bytes.subspan(sizeof header, header.size);
    bytes = bytes.subspan(sizeof header + header.size);
    return {wire::Kind(header.kind), header.node, header.time_ns, body};
}

// Messages that wait to be handed over.
class Outbox {
public:
    template <typename T> void Send(uint16_t node, uint64_t time_ns, const T& message, Bytes tail = {}) {
        uint8_t* body = Begin(T::kKind, node, time_ns, kWireSize<T> + tail.size());
        std::memcpy(body, &message, kWireSize<T>);
        CopyBytes(tail, body + kWireSize<T>);
    }

    void Forward(const Received& message) {
        CopyBytes(message.body, Begin(message.kind, message.node, message.time_ns, message.body.size()));
    }

    // They last until the next message is sent.
    Bytes TakeAll() { return {space_.data(), std::exchange(filled_, 0)}; }

private:
    uint8_t* Begin(wire::Kind kind, uint16_t node, uint64_t time_ns, size_t size) {
        wire::Header header{uint32_t(size), uint16_t(kind), node, time_ns};
        size_t start = std::exchange(filled_, filled_ + sizeof header + size);
        if (filled_ > space_.size()) [[unlikely]] {
            space_.resize(filled_ + 4096);
        }
        std::memcpy(space_.data() + start, &header, sizeof header);
        return space_.data() + start + sizeof header;
    }

    std::vector<uint8_t> space_;
    size_t filled_ = 0;
};
