#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

// The operations of TCG, the language between tlib's decoder and its code generator, by their numbers there.
enum Op : uint8_t {
    kEnd = 0,
    kDiscard = 6,
    kLabel,
    kCall,
    kBr = 10,
    kBarrier,
    kMov,
    kMovi,
    kSetCond,
    kMovCond,
    kLd8u,
    kLd8s,
    kLd16u,
    kLd16s,
    kLd,
    kSt8,
    kSt16,
    kSt,
    kAdd,
    kSub,
    kAnd = 33,
    kOr,
    kXor,
    kShl,
    kShr,
    kBrCond = 45,
    kExt8s = 52,
    kExt16s,
    kNot = 58,
    kMov64 = 65,
    kMovi64,
    kLd64 = 75,
    kSt64 = 79,
    kAdd64,
    kBrCond64 = 101,
    kExt32u = 107,
    kMark = 120, // insn_start: the generator notes where it is in the code
    kExitBlock,
    kGotoBlock,
    // These have addresses of the emulated core.
    kLoad8u,
    kLoad8s,
    kLoad16u,
    kLoad16s,
    kLoad32,
    kLoad32u,
    kLoad32s,
    kLoad64,
    kStore8,
    kStore16,
    kStore32,
    kStore64
};

// The lowest bit inverts.
enum Cond : uint8_t { kLt = 2, kGe, kLtu, kGeu, kEq = 8, kNe, kLe, kGt, kLeu, kGtu };

// TCG's variables. The first are global, and the last two of those are ours.
enum Temp : int { kCpuTemp, kFirstRegisterTemp, kPcTemp = 16, kBudgetTemp = 22, kRamTemp, kFirstTemp };

// What the code generator is given. Negative arguments have their sign extended.
struct Program {
    std::vector<Op> ops;
    std::vector<int64_t> arguments;
    std::vector<bool> is_wide; // for each variable from kFirstTemp on: 64 bits
    int labels = 0;

    void Add(Op op, std::initializer_list<int64_t> its) {
        ops.push_back(op);
        arguments.insert(arguments.end(), its);
    }

    int NewTemp(bool wide) {
        is_wide.push_back(wide);
        return kFirstTemp + is_wide.size() - 1;
    }

    // `result` may be negative, for none.
    void AddCall(const void* function, int result, std::initializer_list<int64_t> inputs) {
        const int address = NewTemp(true);
        const int64_t outputs = result >= 0, all_inputs = inputs.size() + 1;
        Add(kMovi64, {address, reinterpret_cast<int64_t>(function)});
        Add(kCall, {outputs << 16 | all_inputs});
        arguments.insert(arguments.end(), outputs, result);
        arguments.insert(arguments.end(), inputs);
        arguments.insert(arguments.end(), {address, 0, outputs + all_inputs + 3});
    }

    bool IsWide(int temp) const { return temp >= kFirstTemp && is_wide[temp - kFirstTemp]; }
};

// One operation from the decoder. Its arguments are outputs, inputs and constants, in this order. A call's
// last input is the function.
struct Operation {
    Op op;
    uint8_t outputs, inputs, constants;
    bool is_wide;
    const int64_t* arguments;

    int64_t Input(int place) const { return arguments[outputs + place]; }
    int64_t Constant(int place) const { return arguments[outputs + inputs + place]; }
    bool IsAccess() const { return op >= kLoad8u && op <= kStore64; }
};

struct Instruction {
    std::vector<Operation> operations;
    bool is_known;       // or else tlib has given up
    bool sets_pc;        // it may be to the next instruction
    bool is_conditional; // a branch with a condition of its own
};
