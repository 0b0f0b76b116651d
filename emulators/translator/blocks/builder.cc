#include "blocks/builder.h"

#include <algorithm>

namespace {

constexpr size_t kTempsForAnInstruction = 280; // a VLDM of all registers
constexpr int kAlways = 14;
constexpr uint32_t kSystemSpace = 0xE0000000;

// ARMv7-M Architecture Reference Manual, A7.3.3 and A7.7.38.
uint8_t IfThenAfter(uint32_t code, uint8_t state) {
    if ((code & 0xFF00) == 0xBF00 && (code & 0xF) != 0) {
        return code;
    }
    return state % 8 == 0 ? 0 : (state & 0xE0) | (state << 1 & 0x1F);
}

} // namespace

void Builder::Build(const Fetch& fetch, bool may_change) {
    Program& program = draft_.program;
    const bool is_step = draft_.key.is_step;
    program.labels = 1;
    program.Add(kMark, {0, 0});
    Value length;
    const size_t length_argument = draft_.values.NewOpenConstant(length);
    draft_.ExitIf({kLt, {kBudgetTemp}, length},
                  draft_.NewExit(is_step ? Exit::kLeave : Exit::kOverdrawn, draft_.pc, draft_.if_then));
    int count = 0;
    while (draft_.tail_exit < 0) {
        const bool has_room = count < (is_step ? 1 : kMostInstructions) &&
                              kFirstTemp + program.is_wide.size() + kTempsForAnInstruction < kMostTemps;
        if (const auto code = has_room ? fetch(draft_.pc) : std::nullopt) {
            AddInstruction(*code, may_change);
            count++;
        } else {
            Close(Onward(), draft_.pc, draft_.if_then);
        }
    }
    program.arguments[length_argument] = count;
    program.Add(kLabel, {0});
}

void Builder::AddInstruction(uint32_t code, bool may_change) {
    next_pc_ = draft_.pc + InstructionBytes(code);
    next_if_then_ = IfThenAfter(code, draft_.if_then);
    const Instruction& instruction =
        tlib_.Decode(model_, draft_.pc, code, draft_.key.mode, draft_.if_then != 0);
    if (!instruction.is_known) {
        Close(Exit::kUnknown, draft_.pc, draft_.if_then);
    } else if (instruction.is_conditional) {
        AddConditionalBranch(code, instruction);
    } else {
        const bool has_condition = draft_.if_then != 0 && draft_.if_then >> 4 < kAlways;
        const Flow flow =
            has_condition ? AddUnderCondition(code, instruction) : rewriter_.Add(code, instruction);
        draft_.uncounted++;
        if (instruction.sets_pc && (flow.leaves || flow.target != Constant(next_pc_ | 1))) {
            AddJump(flow);
        } else if (flow.ends_block || (flow.stores && may_change)) {
            Close(Onward(), next_pc_, next_if_then_);
        } else if (flow.may_unmask) {
            Values& values = draft_.values;
            draft_.ExitIf({kGtu, values.Load(OWN_OFFSET(line)), values.Load(offsetof(Cpu, primask))},
                          draft_.NewExit(Exit::kLeave, next_pc_, next_if_then_));
        }
    }
    draft_.pc = next_pc_;
    draft_.if_then = next_if_then_;
}

// A7.7.12 and A7.7.21. The decoder's own test of the flags takes several branches.
void Builder::AddConditionalBranch(uint32_t code, const Instruction& branch) {
    const auto jump = std::ranges::find_if(branch.operations, [](const Operation& operation) {
        return operation.op == kMovi && operation.arguments[0] == kPcTemp;
    });
    Registers& registers = draft_.registers;
    const Condition condition =
        (code & 0xF000) == 0xB000 ? Condition{code & 0x800 ? kNe : kEq, registers.Get(code & 7), Constant(0)}
                                  : registers.ConditionOf(code >> (InstructionBytes(code) == 2 ? 8 : 6) & 15);
    CountAndExitIf(condition, Exit::kBranch, jump->Constant(0));
}

Flow Builder::AddUnderCondition(uint32_t code, const Instruction& instruction) {
    Registers& registers = draft_.registers;
    const Condition condition = registers.ConditionOf(draft_.if_then >> 4);
    if (instruction.sets_pc) {
        CountAndExitIf(!condition, Onward(), next_pc_);
        draft_.uncounted = -1;
        return rewriter_.Add(code, instruction);
    }
    if (rewriter_.IsPure(instruction)) {
        const Registers::Snapshot before = registers.Now();
        const Flow flow = rewriter_.Add(code, instruction);
        registers.KeepIf(condition, before);
        return flow;
    }
    const int behind = draft_.program.labels++;
    registers.StoreAll();
    const int left = draft_.values.TempOf(condition.left), right = draft_.values.TempOf(condition.right);
    draft_.program.Add(kBrCond, {left, right, (!condition).cond, behind});
    const Flow flow = rewriter_.Add(code, instruction);
    registers.StoreAll();
    rewriter_.AddLabel(behind);
    return flow;
}

void Builder::AddJump(const Flow& flow) {
    const Value target = flow.target;
    const bool is_direct = target.IsConstant() && target.offset % 2 == 1 && target.offset < kSystemSpace;
    const uint32_t to = target.offset & ~1u;
    if (is_direct && flow.leaves) { // a trap leaves the core at its instruction
        return Close(Exit::kLeave, to, to == draft_.pc ? draft_.if_then : next_if_then_);
    }
    const bool is_call =
        flow.sets_return_address && draft_.registers.Get(Registers::kLr) == Constant(next_pc_ | 1);
    if (is_direct) {
        Close(Exit::kBranch, to, next_if_then_);
    } else {
        draft_.values.Store(offsetof(Cpu, pc), target);
        Close(Exit::kIndirect, draft_.pc, 0);
    }
    if (is_call) {
        draft_.return_exit = draft_.NewExit(Exit::kBranch, next_pc_, 0);
    }
}

void Builder::CountAndExitIf(const Condition& condition, Exit::Kind kind, uint32_t to) {
    draft_.uncounted++;
    draft_.Count();
    draft_.ExitIf(condition, draft_.NewExit(kind, to, next_if_then_));
}

void Builder::Close(Exit::Kind kind, uint32_t to, uint8_t if_then) {
    draft_.registers.StoreAll();
    draft_.Count();
    draft_.tail_exit = draft_.NewExit(kind, to, if_then);
}
