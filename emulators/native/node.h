#pragma once

#include <array>
#include <map>
#include <random>

#include "crystal.h"
#include "image.h"
#include "messages.h"

// One native node: its copy of the image, and what outlives a boot.
class Node {
public:
    // `bound_ns` is the host's; the node lowers it where the air must act.
    Node(uint16_t number, const wire::AddNode& settings, const Image& image, Outbox& link,
         uint64_t& bound_ns);

    uint64_t NextNs() const;
    void RunNext(uint64_t now_ns);
    void Receive(const Received& message);
    // None, unless the node has power and all of them are its own.
    Bytes Globals(const wire::Peek& wanted) const;

private:
    struct Input {
        wire::Kind kind;
        std::vector<uint8_t> bytes;
        bool has_crossed_line = false;
    };

    template <typename T> static void Request(const T& message, uint64_t answer_in_ns, Bytes tail = {});
    void Take(const Input& input);
    void Boot();
    void Stop();

    const uint16_t number_;
    const bool is_modem_;
    const uint64_t busy_limit_ns_;
    const Image& image_;
    char* const base_;
    Outbox& link_;
    uint64_t& bound_ns_;
    native_host_t services_{};
    Crystal sleep_clock_;
    std::mt19937_64 random_;
    std::array<uint8_t, NATIVE_FLASH_BYTES> flash_;
    std::multimap<uint64_t, Input> inputs_;

    const native_node_t* firmware_ = nullptr; // while it has power
    uint64_t now_ns_ = 0, awake_since_ns_ = 0, input_ends_ns_ = 0, output_ends_ns_ = 0, frame_ends_ns_ = 0;
    bool has_faulted_ = false;
};
