#pragma once

#include <deque>
#include <string>

#include "channel/frame_signal.h"

// Writes the capture, and collects the rows of the radio table.
class Recorder {
public:
    // An empty path writes no capture.
    explicit Recorder(const std::string& capture_path);

    // Numbers the frame. It is written when it has ended, for until then its bytes can change.
    void AddFrame(ns3::Ptr<Signal> signal);
    void AddSwitch(uint64_t time_ns, uint16_t node, bool is_on) {
        switches_.push_back({time_ns, node, is_on});
    }
    void Flush(Link& controller);
    // Those that the last flush found ended. They are in the file after `Write`.
    uint32_t captured_frames() const { return frame_count_ - uint32_t(unfinished_.size()); }
    void Write();
    // When the run is over: also writes the frames that are still on the air.
    void FinishCapture();
    int capture() const { return capture_; } // its descriptor

private:
    template <typename T> void Put(const T& value);
    void PutFramesEndedBy(uint64_t time_ns);

    int capture_ = -1;
    std::deque<ns3::Ptr<Signal>> unfinished_;
    std::string unwritten_;
    uint32_t frame_count_ = 0;
    std::vector<wire::Switch> switches_;
};
