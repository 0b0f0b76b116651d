#include "running/memory.h"

#include <algorithm>
#include <cstring>

#include "blocks/knowledge.h"

bool Memory::Find(uint32_t address, uint32_t bytes, Rights wanted, bool is_privileged, uint8_t*& found) {
    const uint32_t page = address & -kPageBytes;
    TlbEntry& entry = EntryOf(address, is_privileged);
    if (entry.page != page || !(entry.rights & wanted)) {
        Admission admission;
        if (!host_.admit(handle_, address, bytes, wanted, is_privileged, &admission)) {
            return false;
        }
        const bool is_readable = admission.bytes && admission.lasting_rights & kRead;
        entry = {is_readable ? page : kNoTag,
                 kNoTag,
                 page,
                 admission.lasting_rights,
                 reinterpret_cast<uintptr_t>(admission.bytes) - page,
                 admission.bytes != nullptr,
                 admission.bytes && admission.is_writable};
    }
    const bool is_memory = wanted == kWrite ? entry.is_writable : entry.is_memory;
    found = is_memory ? reinterpret_cast<uint8_t*>(entry.addend + address) : nullptr;
    if (found && wanted == kWrite) {
        KeepPage(found - address % kPageBytes);
        entry.write_tag = entry.rights & kWrite ? page : kNoTag;
        if (auto is_listed =
                may_have_write_tag_[!is_privileged * kTlbEntries + page / kPageBytes % kTlbEntries];
            !is_listed) {
            is_listed = true;
            write_tagged_.push_back(&entry);
        }
    }
    return true;
}

std::span<const uint8_t> Memory::CodeAt(uint32_t pc, bool is_privileged) {
    uint8_t* found;
    if (!Find(pc, 2, kExecute, is_privileged, found)) {
        return {};
    }
    const uint32_t bytes = InstructionBytes(found[1] << 8), rest = kPageBytes - pc % kPageBytes;
    if (EntryOf(pc, is_privileged).rights & kExecute && rest >= bytes) {
        return {found, rest};
    }
    std::memcpy(instruction_, found, 2);
    if (bytes == 4) {
        if (!Find(pc + 2, 2, kExecute, is_privileged, found)) {
            return {};
        }
        std::memcpy(instruction_ + 2, found, 2);
    }
    return {instruction_, bytes};
}

void Memory::ForgetPages(uint32_t start, uint64_t end) {
    end = std::min<uint64_t>(end, uint64_t{start} + kTlbEntries * kPageBytes);
    for (uint64_t page = start & -kPageBytes; page < end; page += kPageBytes) {
        EntryOf(page, true) = EntryOf(page, false) = {kNoTag, kNoTag, kNoTag, 0, 0, false, false};
    }
}

void Memory::Keep() {
    for (TlbEntry* entry : write_tagged_) {
        entry->write_tag = kNoTag;
    }
    write_tagged_.clear();
    may_have_write_tag_.reset();
    kept_.clear();
    is_keeping_ = true;
}

void Memory::KeepPage(const uint8_t* page) {
    constexpr size_t kMostPages = 8;
    if (!is_keeping_ || std::ranges::find(kept_, page, &KeptPage::place) != kept_.end()) {
        return;
    }
    KeptPage& kept = kept_.emplace_back();
    kept.place = page;
    std::memcpy(kept.bytes.data(), page, kPageBytes);
    is_keeping_ = kept_.size() <= kMostPages;
}

bool Memory::IsAsKept() const {
    return is_keeping_ && std::ranges::all_of(kept_, [](const KeptPage& kept) {
               return std::memcmp(kept.bytes.data(), kept.place, kPageBytes) == 0;
           });
}
