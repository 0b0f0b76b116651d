#pragma once

#include <dlfcn.h>

#include "host.h"
#include "link.h"

// It is loaded locally, so its symbols and those of the firmware stay out of the air's reach.
class HostLibrary {
public:
    // The path, then its arguments.
    explicit HostLibrary(char** words) : handle_(dlopen(words[0], RTLD_NOW | RTLD_LOCAL)) {
        Find<decltype(host_prepare)>("host_prepare")(words + 1);
    }

    void Open(const host_setup_t& setup, host_t& host) const {
        Find<decltype(host_open)>("host_open")(&setup, &host);
    }

private:
    template <typename Function> Function* Find(const char* name) const {
        void* address = handle_ ? dlsym(handle_, name) : nullptr;
        if (!address) {
            throw std::runtime_error(dlerror());
        }
        return reinterpret_cast<Function*>(address);
    }

    void* handle_;
};

// What runs some of the nodes.
class NodeHost {
public:
    void Open(uint16_t index, const HostLibrary& library, const host_setup_t& setup) {
        index_ = index;
        library.Open(setup, host_);
    }

    bool IsOpen() const { return host_.turn != nullptr; }
    uint16_t index() const { return index_; }
    void ExpectEventAt(uint64_t time_ns) { next_ns = std::min(next_ns, time_ns); }

    // Gives it what waits in `link`. Its answer lasts until its next turn.
    Bytes Turn() {
        Outbox given; // a pause has turns within this one
        given.Swap(link);
        link.Swap(spare_);
        Bytes bytes = given.TakeAll();
        host_messages_t messages{bytes.data(), bytes.size()};
        host_.turn(host_.self, &messages);
        spare_.Swap(given);
        return {messages.bytes, messages.count};
    }

    Outbox link;
    uint64_t next_ns = wire::kNeverNs; // none of its nodes does anything sooner

private:
    host_t host_{};
    uint16_t index_ = 0;
    Outbox spare_;
};
