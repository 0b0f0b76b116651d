#include "notes/trace.h"

#include <algorithm>

void Trace::Enqueue(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body) {
    auto place = waiting_.end();
    while (place != waiting_.begin() &&
           std::pair(place[-1].time_ns, place[-1].node) > std::pair(time_ns, node)) {
        --place;
    }
    waiting_.insert(place, {time_ns, node, kind, {body.begin(), body.end()}});
}

void Trace::DeliverBefore(uint64_t time_ns) {
    for (; !waiting_.empty() && waiting_.front().time_ns < time_ns; waiting_.pop_front()) {
        const Waiting& note = waiting_.front();
        Deliver(note.node, note.time_ns, note.kind, note.body);
    }
}

void Trace::Deliver(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body) {
    for (const auto& listener : listeners_.at(kind)) {
        listener({wire::Kind::Noted, node, time_ns, body});
    }
    if (wire::note::kIsForController[kind]) {
        wire::NoteHeader header{time_ns, node, kind, uint16_t(body.size())};
        for (Bytes part : {Bytes(reinterpret_cast<const uint8_t*>(&header), sizeof header), body}) {
            std::ranges::copy(part, std::back_inserter(for_controller_));
        }
    }
}

void Trace::Flush(Link& controller, uint64_t now_ns) {
    if (!for_controller_.empty()) {
        controller.Send(0, now_ns, wire::Notes{}, for_controller_);
        for_controller_.clear();
    }
}
