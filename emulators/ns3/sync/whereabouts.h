#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "host.h"
#include "link_messages.h"

// Says which host and node have their turn, in a file's page, which outlasts the process. The controller
// reads it in testbed/simulation/processes.py.
class Whereabouts {
public:
    explicit Whereabouts(int descriptor) { MapTo(descriptor); }

    // The page keeps its address, which the hosts know.
    void MapTo(int descriptor) {
        int flags = MAP_SHARED | (page_ ? MAP_FIXED : 0);
        void* mapped = mmap(page_, sizeof(Page), PROT_READ | PROT_WRITE, flags, descriptor, 0);
        if (mapped == MAP_FAILED) {
            throw std::system_error(errno, std::generic_category(), "cannot share a page");
        }
        page_ = static_cast<Page*>(mapped);
    }

    host_event_t* event() const { return &page_->event; }
    bool IsInHost() const { return page_->place != 0; }
    size_t host() const { return page_->place - 1u; }

    void EnterHost(uint16_t index, uint64_t now_ns) {
        *page_ = {{now_ns, wire::kNoNode}, uint16_t(index + 1)};
    }
    void LeaveHost() { page_->place = 0; }

private:
    struct Page {
        host_event_t event;
        uint16_t place; // 0 for the air, and then the hosts
    };

    Page* page_ = nullptr;
};
