#pragma once

#include <vector>

#include "blocks/draft.h"
#include "blocks/knowledge.h"
#include "tlib/tlib.h"

// Translates loads and stores. An address is taken to lie in RAM until the instruction has been seen to
// reach further, and one check serves all accesses of a block near the same value.
class Accesses {
public:
    Accesses(const Tlib& tlib, Draft& draft, Knowledge& knowledge)
        : tlib_(tlib), draft_(draft), knowledge_(knowledge) {}

    void BeginInstruction(uint32_t code, const Instruction& instruction);
    // For a load, gives its value.
    Value Add(const Operation& access, Value address, Value stored);
    void Forget() { windows_.clear(); }

    // Then the host may stop the core behind the instruction, so the block must end.
    bool MayUseBus() const { return site_ >= 0 && draft_.exits[site_].may_use_bus; }

private:
    // Bytes from `low` up to `high` behind `first`, which the block has found to be RAM.
    struct Window {
        Value first;
        int32_t low, high;
        int pointer; // to `low`, in the host's memory
        size_t start_argument, limit_argument;
        std::vector<std::pair<size_t, int32_t>> uses;
    };

    Value Direct(Op op, int base, int offset, Value stored);
    Value ThroughWindow(Op op, Value address, Value stored);
    Value ThroughTlb(const Operation& access, Value address, Value stored);
    Value ByCall(Op op, Value address, Value stored);
    Window& WindowFor(Value address);
    void ExitIf(const Condition& condition);

    const Tlib& tlib_;
    Draft& draft_;
    Knowledge& knowledge_;
    std::vector<Window> windows_;

    // Of the instruction at hand.
    Reach reach_;
    int count_, site_;
    bool needs_alignment_, has_window_;
};
