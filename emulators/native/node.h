#pragma once

#include <array>
#include <map>
#include <random>

#include "crystal.h"
#include "guard.h"
#include "image.h"
#include "phy.h"

// One native node: its copy of the image, its radio, and what outlives a boot.
class alignas(64) Node {
public:
    Node(uint16_t number, const wire::AddNode& settings, const Image& image, Uplink& link);

    uint64_t NextNs() const;
    // The caller has set `guard::escape`, and passes on how an event left by that.
    void RunNext(uint64_t now_ns);
    void Recover(guard::Way way);
    void Receive(const Received& message);
    // None, unless the node has power and all of them are its own.
    Bytes Globals(const wire::Peek& wanted) const;

private:
    struct Input {
        wire::Kind kind;
        std::vector<uint8_t> bytes;
        bool has_crossed_line = false;
    };

    static const native_calls_t kCalls;

    uint64_t now_ns() const { return shared_.state.now_ns; }
    uint64_t OwnUs(uint64_t air_ns) const { return sleep_clock_.OwnNs(air_ns - boot_ns_) / 1000; }
    bool TakeIfDue(event_t event);
    void RunFirmware();
    void Print(Bytes bytes);
    void AddInput(uint64_t time_ns, Input input);
    void TakeInput();
    void Boot();
    void Stop();

    // What each event looks at comes first, to share cache lines.
    native_host_t shared_{};
    uint64_t input_due_ns_ = wire::kNeverNs, awake_since_ns_ = 0, boot_ns_ = 0;
    Crystal sleep_clock_;
    const guard::Subject subject_;
    Uplink& link_;
    const native_node_t* firmware_ = nullptr; // while it has power
    const uint16_t number_;
    const bool is_modem_;
    bool has_faulted_ = false;
    Phy phy_{number_, shared_.state, link_};

    uint64_t input_ends_ns_ = 0, output_ends_ns_ = 0;
    std::multimap<uint64_t, Input> inputs_;
    std::mt19937_64 random_;
    std::array<uint8_t, NATIVE_FLASH_BYTES> flash_;
};
