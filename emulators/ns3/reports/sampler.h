#pragma once

#include <map>

#include "channel/medium.h"
#include "link.h"

// What the nodes have spent by each of several times, as a column for each kind of total.
class Sampler {
public:
    // Begins a sample, with the radios' part of it.
    void Add(const Medium& medium, uint64_t now_ns);
    // For the latest sample. False if the message is no answer to `Sample`.
    bool Take(const Received& answer);
    void Flush(Link& controller);

private:
    using Key = std::pair<wire::Meter, uint32_t>;

    std::vector<double>& Column(Key key);
    void Put(wire::Meter meter, uint32_t key, uint16_t node, double amount);

    size_t node_count_ = 0;
    std::vector<uint64_t> times_ns_;
    std::map<Key, std::vector<double>> columns_; // by sample, and within one by node
};
