// Usage: native-host SOCKET
// Runs the events of its nodes in the order of their times, as far as the air allows.
#include <sys/prctl.h>

#include <iostream>
#include <memory>
#include <set>

#include "node.h"

namespace {

class Host {
public:
    explicit Host(int socket) : link_(socket) {}

    [[noreturn]] void Serve() {
        link_.Send(0, 0, wire::Hello{wire::kVersion, uint32_t(getpid())});
        for (;;) {
            Received message = link_.Receive();
            if (message.kind == wire::Kind::Advance || message.kind == wire::Kind::Sample) {
                Advance(message.kind == wire::Kind::Advance ? message.time_ns : 0);
            } else if (message.kind == wire::Kind::Peek) {
                link_.Send(message.node, message.time_ns, wire::Peeked{},
                           nodes_.at(message.node)->Globals(message.As<wire::Peek>()));
                Advance(0);
            } else if (message.kind == wire::Kind::AddNode) {
                Add(message);
            } else {
                nodes_.at(message.node)->Receive(message);
                Requeue(message.node);
            }
        }
    }

private:
    using Entry = std::pair<uint64_t, uint16_t>;

    void Add(const Received& message) {
        Bytes tail = message.Tail<wire::AddNode>();
        std::string path(tail.begin(), tail.end());
        const Image& image = images_.try_emplace(path, path).first->second;
        nodes_.resize(std::max<size_t>(nodes_.size(), message.node + 1));
        nodes_[message.node] =
            std::make_unique<Node>(message.node, message.As<wire::AddNode>(), image, link_, bound_ns_);
    }

    void Advance(uint64_t until_ns) {
        bound_ns_ = until_ns;
        while (NextNs() < bound_ns_) {
            uint16_t number = queue_.begin()->second;
            nodes_[number]->RunNext();
            Requeue(number);
        }
        link_.Send(0, NextNs(), wire::Idle{});
    }

    uint64_t NextNs() const { return queue_.empty() ? wire::kNeverNs : queue_.begin()->first; }

    void Requeue(uint16_t number) {
        Node& node = *nodes_[number];
        Entry next{node.NextNs(), number};
        if (next.first == node.queued_ns) {
            return;
        }
        if (auto entry = queue_.extract({node.queued_ns, number})) {
            entry.value() = next;
            queue_.insert(std::move(entry));
        } else {
            queue_.insert(next);
        }
        node.queued_ns = next.first;
    }

    Link link_;
    std::map<std::string, Image> images_;
    std::vector<std::unique_ptr<Node>> nodes_;
    std::set<Entry> queue_;
    uint64_t bound_ns_ = 0;
};

} // namespace

int main(int, char** arguments) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    Node::InstallGuards();
    try {
        (new Host(std::stoi(arguments[1])))->Serve();
    } catch (const Link::Closed&) {
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
