// Runs the events of its nodes in the order of their times, as far as the air allows.
#include "host.h"

#include <cstdio>
#include <memory>

#include "agenda.h"
#include "guard.h"
#include "node.h"

namespace {

class Host {
public:
    explicit Host(host_event_t& event) : event_(event) {}

    [[gnu::flatten]] Bytes Turn(Bytes messages) {
        while (!messages.empty()) {
            Handle(TakeMessage(messages));
        }
        return link_.TakeAll();
    }

private:
    void Handle(const Received& message) {
        if (message.kind == wire::Kind::Advance || message.kind == wire::Kind::Sample) {
            Advance(message.kind == wire::Kind::Advance ? message.time_ns : 0);
            return;
        }
        event_.node = message.node;
        if (message.kind == wire::Kind::AddNode) {
            Add(message);
        } else if (message.node >= nodes_.size() || !nodes_[message.node]) {
            throw std::runtime_error("a message is for a node that the native host does not have");
        } else if (Node& node = *nodes_[message.node]; message.kind == wire::Kind::Peek) {
            link_.Send(message.node, message.time_ns, wire::Peeked{}, node.Globals(message.As<wire::Peek>()));
            Advance(0);
        } else {
            node.Receive(message);
            agenda_.Set(message.node, node.NextNs());
        }
    }

    [[gnu::noinline]] void Add(const Received& message) {
        Bytes tail = message.Tail<wire::AddNode>();
        std::string path(tail.begin(), tail.end());
        const Image& image = images_.try_emplace(path, path).first->second;
        nodes_.resize(std::max<size_t>(nodes_.size(), message.node + 1));
        nodes_[message.node] =
            std::make_unique<Node>(message.node, message.As<wire::AddNode>(), image, link_);
    }

    [[gnu::noinline]] void Advance(uint64_t until_ns) {
        link_.bound_ns = until_ns;
        guard::stack_top = __builtin_frame_address(0);
        switch (sigsetjmp(guard::escape, 0)) {
        case guard::kNone:
            break;
        case guard::kReset:
            Recover(guard::kReset);
            break;
        default:
            Recover(guard::kFault);
        }
        RunEvents();
        link_.Send(0, agenda_.NextNs(), wire::Idle{});
    }

    // Apart from `sigsetjmp`, beside which nothing can stay in a register.
    [[gnu::noinline, gnu::flatten]] void RunEvents() {
        for (uint64_t now_ns; (now_ns = agenda_.NextNs()) < link_.bound_ns;) {
            uint16_t number = agenda_.First();
            Node& node = *nodes_[number];
            event_ = {now_ns, number};
            node.RunNext(now_ns);
            agenda_.Set(number, node.NextNs());
        }
    }

    // The node whose event has escaped is still the first.
    void Recover(guard::Way way) {
        Node& node = *nodes_[agenda_.First()];
        node.Recover(way);
        agenda_.Set(agenda_.First(), node.NextNs());
    }

    host_event_t& event_;
    Uplink link_;
    std::map<std::string, Image> images_;
    std::vector<std::unique_ptr<Node>> nodes_;
    Agenda agenda_;
};

// No exception crosses the interface.
template <typename Work> void OrEnd(Work work) {
    try {
        work();
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        std::_Exit(1);
    }
}

void Turn(void* self, host_messages_t* messages) {
    OrEnd([&] {
        Bytes said = static_cast<Host*>(self)->Turn({messages->bytes, messages->count});
        *messages = {said.data(), said.size()};
    });
}

} // namespace

void host_prepare(char**) {}

void host_open(const host_setup_t* setup, host_t* host) {
    OrEnd([&] {
        if (setup->version != wire::kVersion) {
            throw std::runtime_error("the native host speaks another version of the messages");
        }
        guard::Install();
        *host = {Turn, new Host(*setup->event)};
    });
}
