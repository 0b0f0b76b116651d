#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "tlib/state.h"

// What the host says of a page. Without `bytes`, and for a write unless it `is_writable`, the bus has it.
struct Admission {
    uint8_t* bytes;
    uint32_t lasting_rights, is_writable;
};

// The functions of emulators/renode/Core/RenodeCore.cs. Each gets the handle of its core.
struct Host {
    uint32_t (*read)(void*, uint32_t address);
    void (*write)(void*, uint32_t address, uint32_t value, uint32_t lanes);
    int (*admit)(void*, uint32_t address, uint32_t bytes, Rights wanted, int is_privileged, Admission* page);
    void (*set_base_priority)(void*, int value);
};

// One core's view of its memories, by the pages in its TLB.
class Memory {
public:
    Memory(Cpu& cpu, const Host& host, void* handle) : cpu_(cpu), host_(host), handle_(handle) {}

    // False if the access is refused. `found` is null if it must go to the bus.
    bool Find(uint32_t address, uint32_t bytes, Rights wanted, bool is_privileged, uint8_t*& found);

    // What the core may run from there on: at least an instruction, or nothing if the fetch is refused.
    std::span<const uint8_t> CodeAt(uint32_t pc, bool is_privileged);

    void ForgetPages(uint32_t start, uint64_t end);

    // From now on, each page is copied before its first store through the TLB.
    void Keep();
    void StopKeeping() { is_keeping_ = false; }
    bool IsAsKept() const;

private:
    struct KeptPage {
        const uint8_t* place;
        std::array<uint8_t, kPageBytes> bytes;
    };

    TlbEntry& EntryOf(uint32_t address, bool is_privileged) {
        return cpu_.tlb[!is_privileged][address / kPageBytes % kTlbEntries];
    }
    void KeepPage(const uint8_t* page);

    Cpu& cpu_;
    const Host& host_;
    void* handle_;
    std::vector<KeptPage> kept_;
    bool is_keeping_ = false;
    std::bitset<2 * kTlbEntries> may_have_write_tag_;
    std::vector<TlbEntry*> write_tagged_; // the same
    uint8_t instruction_[4];
};
