#pragma once

#include <string>

#include "channel/frame_signal.h"

// Writes the capture, and collects the rows of the radio table.
class Recorder {
public:
    // An empty path writes no capture.
    explicit Recorder(const std::string& capture_path);

    // Numbers the frame.
    void AddFrame(Signal& signal);
    void AddSwitch(uint64_t time_ns, uint16_t node, bool is_on) {
        switches_.push_back({time_ns, node, is_on});
    }
    void Flush(Link& controller);

private:
    template <typename T> void Put(const T& value);

    int capture_ = -1;
    std::string unwritten_;
    uint32_t frame_count_ = 0;
    std::vector<wire::Switch> switches_;
};
