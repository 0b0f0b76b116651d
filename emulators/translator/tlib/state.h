#pragma once

#include <cstddef>
#include <cstdint>

// One core's state. Translated code has the address of `Cpu` in r14, and finds `Own` before it.
// Core/Processor.cs and Core/TlibState.cs in emulators/renode have the same offsets.

constexpr uint32_t kPageBytes = 1024, kTlbEntries = 256, kMostTemps = 512, kNoTag = UINT32_MAX;

enum Rights : uint32_t { kRead = 1, kWrite = 2, kExecute = 4 };

// Translated code looks at the first two tags and the addend. The rest is what the host has said of the page.
struct TlbEntry {
    uint32_t read_tag, write_tag, page, rights;
    uintptr_t addend;
    bool is_memory, is_writable;
};

// tlib's CPUState, as in Renode 1.16.1 on x86-64.
struct Cpu {
    uint32_t r[15], pc;
    uint8_t unnamed_1[0xB8 - 0x40];
    uint32_t carry, overflow, negative, not_zero, saturated, greater_or_equal, thumb, if_then;
    uint8_t is_secure, awaits_event, has_event;
    // These are ours, where tlib has padding and fields that a Cortex-M does not use.
    uint8_t awaits_interrupt;
    uint32_t last_branch;
    uint8_t trap, is_fpu_on;
    uint8_t unnamed_2[0x17E0 - 0xE2];
    uint32_t base_priority, unnamed_3, control, unnamed_4[7], exception, primask;
    uint8_t unnamed_5[0x181C - 0x1810];
    uint32_t cpacr;
    uint8_t unnamed_6[0x4314 - 0x1820];
    uint8_t after_registers[0x124B8 - 0x4314];
    TlbEntry tlb[4][kTlbEntries]; // for privileged code, for the rest, and two for TrustZone
    uint8_t unnamed_7[0x1B4E8 - 0x1A4B8];
    uint64_t spills[kMostTemps], temps[kMostTemps]; // ours, in place of tlib's cache of jumps
    uint8_t unnamed_8[0x23918 - 0x1D4E8];
};
static_assert(offsetof(Cpu, last_branch) == 0xDC && offsetof(Cpu, primask) == 0x180C);
static_assert(offsetof(Cpu, tlb) == 0x124B8 && offsetof(Cpu, spills) == 0x1B4E8 && sizeof(Cpu) == 0x23918);

// A target of indirect branches. Its address has the Thumb bit.
struct Jump {
    uint32_t address;
    const uint8_t* code;
};
constexpr uint32_t kJumps = 4096;

// How the carry flag follows from `Own::minuend` and `Own::subtrahend`.
enum CarryRule : uint32_t { kIfNoBorrow, kIfBorrow, kClear, kSet };

struct Own {
    uint8_t padding[48];
    void* core;
    uint32_t first_bus_address, unaligned_address;
    void* host_stack;
    const Jump* jumps;
    uint8_t* ram;
    // The flags, as they are cheapest to store. Z says that `result` is 0, and N is the top bit of it or of
    // `sign`. C and V are those of a subtraction.
    uint32_t result, sign, minuend, carry_rule, subtrahend;
    uint32_t site;       // the exit that describes the present access
    uint32_t reserved;   // the address of the last LDREX
    uint32_t line;       // 1 while an exception waits only for a mask
    int32_t budget;      // instructions; in r15 while translated code runs
    uint32_t is_refused; // the bus has met an error
};

struct State {
    Own own;
    Cpu cpu;
};
static_assert(offsetof(State, cpu) == 128);

#define OWN_OFFSET(field) (static_cast<int>(offsetof(Own, field)) - static_cast<int>(sizeof(Own)))

inline Own& OwnOf(Cpu* cpu) {
    return reinterpret_cast<Own*>(cpu)[-1];
}

// tlib's helpers and the host want the flags in `Cpu`.
inline void PublishFlags(Cpu* cpu) {
    const Own& own = OwnOf(cpu);
    const uint32_t x = own.minuend, y = own.subtrahend, top = 1u << 31;
    cpu->carry = (((x >= y) & ~(own.carry_rule >> 1)) ^ own.carry_rule) & 1;
    cpu->overflow = (x ^ y) & (x ^ (x - y)) & top;
    cpu->negative = (own.result | own.sign) & top;
    cpu->not_zero = own.result != 0;
}

inline void AdoptFlags(Cpu* cpu) {
    Own& own = OwnOf(cpu);
    const uint32_t top = 1u << 31;
    own.result = cpu->not_zero != 0;
    own.sign = cpu->negative & top;
    own.minuend = ~cpu->overflow;
    own.carry_rule = kClear + cpu->carry;
    own.subtrahend = top;
}

// All that a translation depends on, other than the code.
enum Mode : uint8_t {
    kPrivileged = 1,
    kHasFpu = 2,
    kGuarded = 4, // every access goes through the TLB
    kTrapsDivision = 8,
    kModes = 16
};
