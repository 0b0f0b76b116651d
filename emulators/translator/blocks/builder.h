#pragma once

#include <functional>
#include <optional>

#include "blocks/draft.h"
#include "blocks/rewriter.h"

// Builds a block: instructions as they follow in memory, through conditional branches, up to a jump. It runs
// only if the budget suffices for all of it, and nothing that the core does shows where it begins or ends.
class Builder {
public:
    static constexpr int kMostInstructions = 32;

    // Gives the instruction at an address, if the block may hold it.
    using Fetch = std::function<std::optional<uint32_t>(uint32_t address)>;

    Builder(Tlib& tlib, Cpu* model, Knowledge& knowledge, Draft& draft)
        : tlib_(tlib), model_(model), draft_(draft), rewriter_(tlib, draft, knowledge) {}

    // `may_change` says that the code can be written to.
    void Build(const Fetch& fetch, bool may_change);

private:
    void AddInstruction(uint32_t code, bool may_change);
    void AddConditionalBranch(uint32_t code, const Instruction& branch);
    Flow AddUnderCondition(uint32_t code, const Instruction& instruction);
    void AddJump(const Flow& flow);
    void CountAndExitIf(const Condition& condition, Exit::Kind kind, uint32_t to);
    void Close(Exit::Kind kind, uint32_t to, uint8_t if_then);
    Exit::Kind Onward() const { return draft_.key.is_step ? Exit::kNext : Exit::kBranch; }

    Tlib& tlib_;
    Cpu* model_;
    Draft& draft_;
    Rewriter rewriter_;
    uint32_t next_pc_;
    uint8_t next_if_then_;
};
