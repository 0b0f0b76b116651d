// What a frame's header says of its two ends.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>

constexpr uint16_t kAnyPan = 0xFFFF;

struct Address {
    bool IsShort() const { return size == 2; }
    auto operator<=>(const Address&) const = default;

    size_t size = 0; // 0: the frame has none, or is too short for it
    uint64_t value = 0;
};

struct Addressing {
    Addressing() = default;
    explicit Addressing(std::span<const uint8_t> psdu);

    bool operator==(const Addressing&) const = default;

    bool IsBroadcast() const {
        return !is_ack && (destination.size == 0 || destination == Address{2, 0xFFFF});
    }

    bool is_ack = false, wants_ack = false;
    Address destination, source;
    uint16_t destination_pan = kAnyPan, source_pan = kAnyPan;
};
