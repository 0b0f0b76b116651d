#pragma once

#include <functional>
#include <unordered_map>

#include "link.h"

// Takes the frames that hold only flows' records out of the consoles' output, and makes rows of them.
class ConsoleSifter {
public:
    using Pass = std::function<void(Bytes rest, bool is_news)>;

    void Classify(std::vector<wire::RecordKind> kinds) { kinds_ = std::move(kinds); }
    void Add(uint16_t node) { unfinished_[node]; }
    bool Sifts(uint16_t node) const { return unfinished_.contains(node); }
    // A frame that a loss of power has cut off is no damage.
    void Restart(uint16_t node);

    // Text and all other frames go to `pass` in their order. A frame waits until it is whole.
    void Sift(const Received& output, const Pass& pass);

    std::vector<wire::RecordRow> rows;

private:
    wire::Handling Read(const Received& output, Bytes frame);
    wire::Handling ReadRecords(const Received& output, Bytes records);

    std::vector<wire::RecordKind> kinds_;
    std::unordered_map<uint16_t, std::vector<uint8_t>> unfinished_; // by node
};
