#pragma once

#include <array>

#include "messages.h"
#include "sync/now.h"

// The radio requests that lie ahead of the clock, by time and then by node.
class Requests {
public:
    uint64_t NextNs() const { return first_ < waiting_.size() ? waiting_[first_].time_ns : wire::kNeverNs; }

    // Hosts must wait from here on, until more have been applied.
    uint64_t AnswerNs() const {
        uint64_t answer_ns = wire::kNeverNs;
        for (size_t place = first_; place < waiting_.size(); place++) {
            answer_ns = std::min(answer_ns, waiting_[place].answer_ns);
        }
        return answer_ns;
    }

    void Add(const Received& message, uint64_t answer_ns) {
        if (message.time_ns < NowNs() || message.body.size() > sizeof(Request::body)) {
            throw std::runtime_error("a radio request is too long, or lies in the past");
        }
        if (first_ >= waiting_.size() - first_) {
            waiting_.erase(waiting_.begin(), waiting_.begin() + ptrdiff_t(std::exchange(first_, 0)));
        }
        auto place = waiting_.end();
        while (place != waiting_.begin() + ptrdiff_t(first_) &&
               std::pair(place[-1].time_ns, place[-1].node) > std::pair(message.time_ns, message.node)) {
            --place;
        }
        waiting_.emplace(place, message, answer_ns);
    }

    // Valid until the next one is added.
    Received Take() {
        const Request& request = waiting_[first_++];
        return {request.kind, request.node, request.time_ns, {request.body.data(), request.size}};
    }

private:
    struct Request {
        Request(const Received& message, uint64_t answered_ns)
            : time_ns(message.time_ns), answer_ns(answered_ns), node(message.node), kind(message.kind),
              size(uint8_t(message.body.size())) {
            CopyBytes(message.body, body.data());
        }

        uint64_t time_ns, answer_ns;
        uint16_t node;
        wire::Kind kind;
        uint8_t size;
        std::array<uint8_t, 128> body;
    };

    std::vector<Request> waiting_;
    size_t first_ = 0; // those before it have been taken
};
