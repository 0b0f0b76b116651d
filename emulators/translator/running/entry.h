#pragma once

#include <cstdint>

#include "tlib/state.h"

// The ways between C++ and translated code.
extern "C" {

// Gives the number of the exit that was taken.
int EnterCode(Cpu* cpu, const uint8_t* code);
// For translated code to jump to, with that number in eax.
void LeaveCode();
// From a function that translated code has called: `EnterCode` returns with that number.
[[noreturn]] void AbandonCode(Cpu* cpu, int exit);

// What translated code calls where the TLB does not serve.
void SlowLoad1(), SlowLoad2(), SlowLoad4(), SlowLoad8(), SlowStore1(), SlowStore2(), SlowStore4(),
    SlowStore8();

// Those call this. `shape` is the size in bytes, and negative for a store.
uint64_t SlowAccess(uint32_t address, uint64_t value, Cpu* cpu, int shape);
}
