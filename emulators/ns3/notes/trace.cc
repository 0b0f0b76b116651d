#include "notes/trace.h"

#include <algorithm>
#include <utility>

void Trace::Enqueue(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body) {
    auto place = waiting_.end();
    while (place != waiting_.begin() + ptrdiff_t(delivered_) &&
           std::pair(place[-1].time_ns, place[-1].node) > std::pair(time_ns, node)) {
        --place;
    }
    waiting_.insert(place, {time_ns, node, kind, uint32_t(bodies_bytes_), uint32_t(body.size())});
    if (bodies_bytes_ + body.size() > bodies_.size()) {
        bodies_.resize(2 * (bodies_bytes_ + body.size()));
    }
    std::copy_n(body.data(), body.size(), bodies_.data() + bodies_bytes_);
    bodies_bytes_ += body.size();
}

void Trace::DeliverDue(uint64_t before_ns) {
    while (delivered_ < waiting_.size() && waiting_[delivered_].time_ns < before_ns) {
        const Waiting& note = waiting_[delivered_++];
        Deliver(note.node, note.time_ns, note.kind, BodyOf(note));
    }
    if (delivered_ == waiting_.size()) {
        waiting_.clear();
        delivered_ = bodies_bytes_ = 0;
    } else if (constexpr size_t kManyNotes = 1024; delivered_ > kManyNotes + waiting_.size() / 2) {
        DropDelivered();
    }
}

void Trace::DropDelivered() {
    waiting_.erase(waiting_.begin(), waiting_.begin() + ptrdiff_t(std::exchange(delivered_, 0)));
    std::vector<uint8_t> bodies;
    for (Waiting& note : waiting_) {
        Bytes body = BodyOf(note);
        note.body_at = uint32_t(bodies.size());
        bodies.insert(bodies.end(), body.begin(), body.end());
    }
    bodies_bytes_ = bodies.size();
    bodies_ = std::move(bodies);
}

void Trace::Deliver(uint16_t node, uint64_t time_ns, uint8_t kind, Bytes body) {
    for (const auto& listener : listeners_.at(kind)) {
        listener({wire::Kind::Noted, node, time_ns, body});
    }
    if (wire::note::kIsForController[kind]) {
        wire::NoteHeader header{time_ns, node, kind, uint16_t(body.size())};
        for (Bytes part : {Bytes(reinterpret_cast<const uint8_t*>(&header), sizeof header), body}) {
            for_controller_.insert(for_controller_.end(), part.begin(), part.end());
        }
    }
}

void Trace::Flush(Link& controller, uint64_t now_ns) {
    if (!for_controller_.empty()) {
        controller.Send(0, now_ns, wire::Notes{}, for_controller_);
        for_controller_.clear();
    }
}
