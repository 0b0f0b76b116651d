#include "blocks/knowledge.h"

#include <algorithm>
#include <cstring>

#include "tlib/state.h"

Knowledge::Knowledge(const Layout& memories) : layout(memories) {
    for (auto& pages : pages_) {
        pages.resize(layout.flash_bytes / kPageBytes);
    }
}

std::optional<uint32_t> Knowledge::TrustedBytes(uint32_t address, uint32_t count, bool is_privileged) {
    const uint32_t offset = address - layout.flash_start;
    if (offset >= layout.flash_bytes || offset % count != 0) {
        return std::nullopt;
    }
    Page& page = pages_[is_privileged][offset / kPageBytes];
    if (page == Page::kDistrusted) {
        return std::nullopt;
    }
    page = Page::kReliedOn;
    uint32_t value = 0;
    std::memcpy(&value, layout.flash + offset, count);
    return value;
}

std::optional<uint32_t> Knowledge::TrustedInstruction(uint32_t address, bool is_privileged) {
    const auto first = TrustedBytes(address, 2, is_privileged);
    if (!first || InstructionBytes(*first) == 2) {
        return first;
    }
    const auto second = TrustedBytes(address + 2, 2, is_privileged);
    return second ? std::optional(*second << 16 | *first) : std::nullopt;
}

bool Knowledge::Distrust(uint32_t start, uint64_t end, bool is_privileged) {
    bool was_relied_on = false;
    end = std::min<uint64_t>(end, layout.flash_start + layout.flash_bytes);
    for (uint64_t at = std::max(start & -kPageBytes, layout.flash_start); at < end; at += kPageBytes) {
        Page& page = pages_[is_privileged][(at - layout.flash_start) / kPageBytes];
        was_relied_on |= page == Page::kReliedOn;
        page = Page::kDistrusted;
    }
    return was_relied_on;
}

bool Knowledge::IsDistrusted(uint32_t flash_address, bool is_privileged) const {
    return pages_[is_privileged][(flash_address - layout.flash_start) / kPageBytes] == Page::kDistrusted;
}

Reach Knowledge::ReachOf(uint32_t pc) const {
    const auto found = reaches_.find(pc);
    return found == reaches_.end() ? Reach::kRam : found->second;
}

void Knowledge::Learn(uint32_t pc, Reach reach) {
    reaches_[pc] = std::max(reach, ReachOf(pc));
}
