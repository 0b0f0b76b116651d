#pragma once

#include <map>
#include <vector>

#include "link.h"

namespace journeys {

// When each node was off, or booting.
class Outages {
public:
    void Begin(uint16_t node, uint64_t time_ns) {
        End(node, time_ns);
        spans_[node].push_back({time_ns, wire::kNeverNs});
    }

    void End(uint16_t node, uint64_t time_ns) {
        if (auto found = spans_.find(node); found != spans_.end()) {
            found->second.back().end_ns = std::min(found->second.back().end_ns, time_ns);
        }
    }

    bool Overlap(uint16_t node, uint64_t from_ns, uint64_t until_ns) const {
        auto found = spans_.find(node);
        if (found == spans_.end()) {
            return false;
        }
        auto span = found->second.rbegin();
        while (span != found->second.rend() && span->begin_ns > until_ns) {
            ++span;
        }
        return span != found->second.rend() && span->end_ns > from_ns;
    }

private:
    struct Span {
        uint64_t begin_ns, end_ns;
    };

    std::map<uint16_t, std::vector<Span>> spans_;
};

} // namespace journeys
