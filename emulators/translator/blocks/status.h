#pragma once

#include "tlib/state.h"

// MRS and MSR of the program status (ARMv7-M Architecture Reference Manual, B5.2.2 and B5.2.3, as recalled).
// tlib's own leave out the GE bits, show the EPSR, and keep unprivileged code from setting its flags.

constexpr uint32_t kLastStatusRegister = 7;

inline uint32_t ReadStatus(Cpu* cpu, uint32_t special) {
    constexpr uint32_t kWithException = 1, kWithoutFlags = 4;
    PublishFlags(cpu);
    const uint32_t flags = cpu->negative | !cpu->not_zero << 30 | cpu->carry << 29 | cpu->overflow >> 3 |
                           cpu->saturated << 27 | cpu->greater_or_equal << 16;
    return (special & kWithoutFlags ? 0 : flags) | (special & kWithException ? cpu->exception : 0);
}

// `code` is the instruction.
inline void WriteStatus(Cpu* cpu, uint32_t code, uint32_t value) {
    constexpr uint32_t kWithoutFlags = 4 << 16, kSetsGreaterOrEqual = 1 << 26, kSetsFlags = 1 << 27;
    if (code & kWithoutFlags) {
        return;
    }
    if (code & kSetsGreaterOrEqual) {
        cpu->greater_or_equal = value >> 16 & 0xF;
    }
    if (code & kSetsFlags) {
        cpu->negative = value;
        cpu->not_zero = ~value >> 30 & 1;
        cpu->carry = value >> 29 & 1;
        cpu->overflow = value << 3;
        cpu->saturated = value >> 27 & 1;
        AdoptFlags(cpu);
    }
}
