#pragma once

#include <optional>
#include <vector>

#include "blocks/accesses.h"
#include "blocks/draft.h"
#include "tlib/tlib.h"

// What an instruction does to the flow of its block.
struct Flow {
    Value target; // with the Thumb bit
    bool sets_return_address = false;
    bool stores = false;
    bool ends_block = false; // the host may have cut the budget
    bool leaves = false;     // the host must have a look
    bool may_unmask = false; // it may clear PRIMASK
};

// Adds tlib's operations for one instruction to a block. Registers and flags stay in variables on the way.
class Rewriter {
public:
    Rewriter(const Tlib& tlib, Draft& draft, Knowledge& knowledge)
        : tlib_(tlib), draft_(draft), accesses_(tlib, draft, knowledge) {}

    Flow Add(uint32_t code, const Instruction& instruction);

    // Whether it only sets registers and flags.
    bool IsPure(const Instruction& instruction) const;

    // All paths must have stored their registers.
    void AddLabel(int label);

private:
    Value Read(int temp);
    void Write(int temp, Value value);
    void AddOperation(const Operation& operation);
    bool AddStateAccess(const Operation& operation);
    void AddAsItIs(const Operation& operation);
    void AddBranching(const Operation& operation);
    void AddCall(const Operation& call);
    void AddSpecialRead(const Operation& call);
    void AddSpecialWrite(const Operation& call);
    void AddCallWithState(const Operation& call);
    void AddCallOnCpu(void (*function)(Cpu*));
    void Forget();

    const Tlib& tlib_;
    Draft& draft_;
    Accesses accesses_;

    // Of the instruction at hand.
    uint32_t code_;
    std::vector<std::optional<Value>> temps_;
    int first_label_;
    Flow flow_;
};
