#include "reports/console_sifter.h"

#include <algorithm>

extern "C" {
#include "console/framing.h"
}

void ConsoleSifter::Restart(uint16_t node) {
    if (auto found = unfinished_.find(node); found != unfinished_.end()) {
        found->second.clear();
    }
}

void ConsoleSifter::Sift(const Received& output, const Pass& pass) {
    constexpr ptrdiff_t kLongestFrameBytes = 2 * (sizeof(frame_reader_t::content) + 2); // all escaped
    std::vector<uint8_t>& held = unfinished_.at(output.node);
    held.insert(held.end(), output.body.begin(), output.body.end());
    auto at = held.begin();
    while (at != held.end()) {
        auto start = std::find(at, held.end(), CONSOLE_FRAME_START);
        if (start != at) {
            bool has_lost_start = std::find(at, start, CONSOLE_FRAME_END) != start;
            pass(Bytes(at, start), has_lost_start);
            at = start;
            continue;
        }
        auto end = std::find(start, held.end(), CONSOLE_FRAME_END);
        if (end == held.end() && end - start < kLongestFrameBytes) {
            break;
        }
        at = end + (end != held.end());
        if (auto handling = Read(output, Bytes(start, at)); handling != wire::Handling::Row) {
            pass(Bytes(start, at), handling == wire::Handling::News);
        }
    }
    held.erase(held.begin(), at);
}

// Damage is news.
wire::Handling ConsoleSifter::Read(const Received& output, Bytes frame) {
    static frame_reader_t reader;
    frame_reading_t reading = READ_TEXT;
    for (uint8_t byte : frame) {
        reading = framing_read(&reader, byte);
    }
    if (reading != READ_WHOLE_FRAME || !reader.size || std::ranges::count(frame, CONSOLE_FRAME_START) > 1) {
        return wire::Handling::News;
    }
    size_t earlier = rows.size();
    wire::Handling handling = ReadRecords(output, {reader.content, reader.size});
    if (handling != wire::Handling::Row) {
        rows.resize(earlier);
    }
    return handling;
}

wire::Handling ConsoleSifter::ReadRecords(const Received& output, Bytes records) {
    auto handling = wire::Handling::Row;
    while (!records.empty()) {
        header_t header;
        if (records.size() < sizeof header) {
            return wire::Handling::News;
        }
        std::memcpy(&header, records.data(), sizeof header);
        records = records.subspan(sizeof header);
        if (header.kind >= kinds_.size() || header.size != kinds_[header.kind].size_bytes ||
            header.size > records.size()) {
            return wire::Handling::News;
        }
        handling = std::min(handling, kinds_[header.kind].handling);
        wire::RecordRow row{output.time_ns, header.time_us, output.node, header.kind, {}};
        std::memcpy(row.body, records.data(), std::min<size_t>(header.size, sizeof row.body));
        rows.push_back(row);
        records = records.subspan(header.size);
    }
    return handling;
}
