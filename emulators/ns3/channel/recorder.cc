#include "channel/recorder.h"

#include <fcntl.h>

#include <system_error>

namespace {

struct PcapHeader {
    uint32_t magic = 0xA1B23C4D; // times are in nanoseconds
    uint16_t major_version = 2, minor_version = 4;
    uint32_t reserved[2] = {};
    uint32_t snap_length = 0xFFFF;
    uint32_t link_type = 283; // LINKTYPE_IEEE802_15_4_TAP
};

struct PacketHeader {
    uint32_t seconds, nanoseconds, stored_bytes, original_bytes;
};

// "IEEE 802.15.4 TAP Link Type Specification" 1.2, with the TLVs for the FCS's type and the channel.
struct TapHeader {
    uint16_t version = 0, length = sizeof(TapHeader);
    uint16_t fcs_tlv = 0, fcs_length = 1;
    uint32_t fcs_is_16_bits = 1;
    uint16_t channel_tlv = 3, channel_length = 3;
    uint16_t channel = 0, page = 0;
};

} // namespace

template <typename T> void Recorder::Put(const T& value) {
    unwritten_.append(reinterpret_cast<const char*>(&value), sizeof value);
}

Recorder::Recorder(const std::string& capture_path) {
    if (!capture_path.empty() && (capture_ = creat(capture_path.c_str(), 0666)) < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + capture_path);
    }
    Put(PcapHeader{});
}

void Recorder::AddFrame(ns3::Ptr<Signal> signal) {
    PutFramesEndedBy(NowNs());
    signal->number = ++frame_count_;
    unfinished_.push_back(signal);
}

void Recorder::PutFramesEndedBy(uint64_t time_ns) {
    for (; !unfinished_.empty() && unfinished_.front()->EndNs() <= time_ns; unfinished_.pop_front()) {
        const Signal& signal = *unfinished_.front();
        auto size = uint32_t(sizeof(TapHeader) + signal.psdu.size());
        constexpr uint64_t kSecondNs = 1'000'000'000;
        Put(PacketHeader{uint32_t(signal.start_ns / kSecondNs), uint32_t(signal.start_ns % kSecondNs), size,
                         size});
        Put(TapHeader{.channel = uint16_t(signal.channel)});
        unwritten_.append(reinterpret_cast<const char*>(signal.PsduAsHeard().data()), signal.psdu.size());
    }
}

// Whole frames in one write, so that a run that is killed leaves a capture that opens.
void Recorder::Write() {
    for (size_t done = 0; capture_ >= 0 && done < unwritten_.size();) {
        ssize_t count = write(capture_, unwritten_.data() + done, unwritten_.size() - done);
        if (int cause = errno; count < 0) {
            std::ignore = ftruncate(capture_, lseek(capture_, -off_t(done), SEEK_CUR));
            throw std::system_error(cause, std::generic_category(), "cannot write the capture");
        }
        done += size_t(count);
    }
    unwritten_.clear();
}

void Recorder::FinishCapture() {
    PutFramesEndedBy(wire::kNeverNs);
    Write();
}

void Recorder::Flush(Link& controller) {
    PutFramesEndedBy(NowNs());
    if (!switches_.empty()) {
        controller.Send(0, NowNs(), wire::Switches{}, AsBytes(switches_));
        switches_.clear();
    }
}
