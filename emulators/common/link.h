// The air's end of its connection to the controller.
#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "messages.h"

// Messages wait until a flush, which receiving does too.
class Link : public Outbox {
public:
    struct Closed {};

    explicit Link(int socket) : socket_(socket), input_(1 << 16) {}

    void Flush() {
        for (Bytes left = TakeAll(); !left.empty();) {
            left = left.subspan(Transferred(send(socket_, left.data(), left.size(), MSG_NOSIGNAL)));
        }
    }

    bool HasInput() const {
        pollfd input{socket_, POLLIN, 0};
        return read_at_ < filled_ || poll(&input, 1, 0) > 0;
    }

    // Valid until the next one.
    Received Receive() {
        wire::Header header;
        Await(sizeof header);
        std::memcpy(&header, input_.data() + read_at_, sizeof header);
        if (header.size > wire::kMostMessageBytes) {
            throw std::runtime_error("a message is too long");
        }
        Await(sizeof header + header.size);
        Bytes body(input_.data() + read_at_ + sizeof header, header.size);
        read_at_ += sizeof header + header.size;
        return {wire::Kind(header.kind), header.node, header.time_ns, body};
    }

private:
    void Await(size_t count) {
        while (filled_ - read_at_ < count) {
            Flush();
            std::memmove(input_.data(), input_.data() + read_at_, filled_ - read_at_);
            filled_ -= read_at_;
            read_at_ = 0;
            input_.resize(std::max(input_.size(), count));
            filled_ += Transferred(read(socket_, input_.data() + filled_, input_.size() - filled_));
        }
    }

    static size_t Transferred(ssize_t result) {
        if (result == 0 || (result < 0 && errno != EINTR)) {
            throw Closed{};
        }
        return result < 0 ? 0 : size_t(result);
    }

    int socket_;
    std::vector<uint8_t> input_;
    size_t read_at_ = 0, filled_ = 0;
};
