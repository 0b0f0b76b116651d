#pragma once

#include <cstdint>
#include <vector>

#include "blocks/registers.h"

// Names a translation. A step is one instruction alone, for the end of a budget and for going on from there.
struct Key {
    uint32_t pc;
    uint8_t if_then, mode;
    bool is_step;

    uint64_t Number() const {
        return pc | uint64_t{if_then} << 32 | uint64_t{mode} << 40 | uint64_t{is_step} << 48;
    }
};

// A way out of a block. There the core's state is in memory, but for what stands here.
struct Exit {
    enum Kind : uint8_t {
        // These can be linked to another translation.
        kBranch,
        kNext,      // from a step to the following instruction
        kOverdrawn, // the block is longer than the budget
        // These return.
        kIndirect, // `pc` is that of the branch, and the state has the target
        kLeave,    // the host must have a look
        kOutsideRam,
        kAccess, // through the TLB; it is taken only if that fails
        kZeroDivisor,
        kUnknown // tlib cannot run the instruction
    };

    Kind kind;
    uint8_t if_then;
    int8_t uncounted; // instructions that are done, but not yet taken from the budget
    bool may_use_bus : 1 = false, is_privileged : 1 = false, needs_alignment : 1 = false;
    uint32_t pc;
};

// A block as it is built.
struct Draft {
    Draft(Key its_key, std::vector<Exit>& all_exits)
        : key(its_key), exits(all_exits), pc(key.pc), if_then(key.if_then) {}

    int NewExit(Exit::Kind kind, uint32_t to, uint8_t its_if_then) {
        exits.push_back(
            {.kind = kind, .if_then = its_if_then, .uncounted = static_cast<int8_t>(uncounted), .pc = to});
        return exits.size() - 1;
    }

    // Such a branch leads to label 0 at first. Its place is known from the mark behind it.
    void ExitIf(const Condition& condition, int exit) {
        registers.StoreAll();
        const int left = values.TempOf(condition.left), right = values.TempOf(condition.right);
        program.Add(kBrCond, {left, right, condition.cond, 0});
        program.Add(kMark, {0, 0});
        branches.push_back(exit);
    }

    void Count() {
        if (uncounted != 0) {
            program.Add(kAdd, {kBudgetTemp, kBudgetTemp, values.TempOf(Constant(-uncounted))});
        }
        uncounted = 0;
    }

    const Key key;
    std::vector<Exit>& exits;
    Program program;
    Values values{program};
    Registers registers{values};
    std::vector<int> branches;

    // The instruction at hand, and in the end the one behind the block.
    uint32_t pc;
    uint8_t if_then;
    int uncounted = 0;

    int tail_exit = -1, return_exit = -1; // the second only behind a call
};
