#pragma once

#include <array>

#include "messages.h"
#include "sync/now.h"

// The radio requests that lie ahead of the clock, by time and then by node.
class Requests {
public:
    uint64_t NextNs() const { return waiting_[first_].time_ns; }

    // Hosts must wait from here on, until more have been applied.
    uint64_t AnswerNs() const {
        uint64_t answer_ns = wire::kNeverNs;
        for (size_t place = first_; place < end_; place++) {
            answer_ns = std::min(answer_ns, waiting_[place].answer_ns);
        }
        return answer_ns;
    }

    // Nearly all are of this kind, and need no body apart from their place in the queue.
    void Add(uint16_t node, uint64_t time_ns, wire::Tune tune) {
        Insert(node, time_ns) = {time_ns, wire::kNeverNs, node, wire::Kind::Tune, tune, 0, 0};
    }

    void Add(Received message, uint64_t answer_ns) {
        if (message.body.size() > sizeof(Body)) {
            throw std::runtime_error("a radio request is too long");
        }
        if (free_bodies_.empty()) {
            free_bodies_.push_back(uint32_t(bodies_.size()));
            bodies_.emplace_back();
        }
        uint32_t body = free_bodies_.back();
        free_bodies_.pop_back();
        CopyBytes(message.body, bodies_[body].data());
        Insert(message.node, message.time_ns) = {
            message.time_ns, answer_ns, message.node, message.kind, {}, uint16_t(message.body.size()), body};
    }

    bool IsNextTune() const { return waiting_[first_].kind == wire::Kind::Tune; }

    std::pair<uint16_t, wire::Tune> TakeTune() {
        const Request& request = waiting_[first_++];
        return {request.node, request.tune};
    }

    // Valid until the next one is added.
    Received TakeOther() {
        const Request& request = waiting_[first_++];
        free_bodies_.push_back(request.body);
        return {request.kind, request.node, request.time_ns, {bodies_[request.body].data(), request.size}};
    }

private:
    using Body = std::array<uint8_t, 128>;

    struct Request {
        uint64_t time_ns = wire::kNeverNs, answer_ns = wire::kNeverNs;
        uint16_t node = 0;
        wire::Kind kind{};
        wire::Tune tune{};
        uint16_t size = 0;
        uint32_t body = 0;
    };

    [[gnu::always_inline]] Request& Insert(uint16_t node, uint64_t time_ns) {
        if (time_ns < NowNs()) [[unlikely]] {
            throw std::runtime_error("a radio request lies in the past");
        }
        if (end_ + 1 == waiting_.size()) [[unlikely]] {
            MakeRoom();
        }
        Request *first = &waiting_[first_], *place = &waiting_[end_++];
        place[1].time_ns = wire::kNeverNs;
        for (; place != first && std::pair(place[-1].time_ns, place[-1].node) > std::pair(time_ns, node);
             --place) {
            *place = place[-1];
        }
        return *place;
    }

    [[gnu::noinline]] void MakeRoom() {
        waiting_.erase(waiting_.begin(), waiting_.begin() + ptrdiff_t(first_));
        end_ -= std::exchange(first_, 0);
        waiting_.resize(2 * end_ + kLeastRoom);
    }

    static constexpr size_t kLeastRoom = 64;

    // Those before `first_` have been taken. The one at `end_` never comes.
    std::vector<Request> waiting_ = std::vector<Request>(kLeastRoom);
    size_t first_ = 0, end_ = 0;
    std::vector<Body> bodies_;
    std::vector<uint32_t> free_bodies_;
};
