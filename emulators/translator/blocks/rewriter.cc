#include "blocks/rewriter.h"

#include <algorithm>

#include "blocks/status.h"

namespace {

// The numbers of special registers in MRS and MSR (ARMv7-M Architecture Reference Manual, B5.1.1).
enum Special : uint32_t { kIpsr = 5, kPrimask = 16, kBasePriority, kBasePriorityMax, kControl = 20 };

bool IsFlagOrItState(const Operation& store) {
    const size_t offset = store.Constant(0);
    return store.Input(1) == kCpuTemp &&
           (offset == offsetof(Cpu, if_then) ||
            (offset >= offsetof(Cpu, carry) && offset <= offsetof(Cpu, not_zero)));
}

// The decoder sets a call's function right before it.
int64_t FunctionOf(const Operation& call) {
    return (&call - 1)->Constant(0);
}

} // namespace

Flow Rewriter::Add(uint32_t code, const Instruction& instruction) {
    code_ = code;
    temps_.clear();
    first_label_ = draft_.program.labels;
    flow_ = {.target = Constant(draft_.pc | 1)};
    accesses_.BeginInstruction(code, instruction);
    for (const Operation& operation : instruction.operations) {
        AddOperation(operation);
    }
    flow_.ends_block |= accesses_.MayUseBus();
    return flow_;
}

bool Rewriter::IsPure(const Instruction& instruction) const {
    return std::ranges::all_of(instruction.operations, [this](const Operation& operation) {
        if (operation.op == kCall) {
            const Helper helper = tlib_.HelperAt(FunctionOf(operation));
            return helper == Helper::kAdd || helper == Helper::kSubtract;
        }
        if (operation.outputs == 0) {
            return operation.op == kMark || (operation.op == kSt && IsFlagOrItState(operation));
        }
        const int64_t output = operation.arguments[0];
        return !operation.IsAccess() && (output <= kPcTemp || output >= kFirstTemp);
    });
}

void Rewriter::AddLabel(int label) {
    draft_.program.Add(kLabel, {label});
    Forget();
}

void Rewriter::Forget() {
    draft_.values.Forget();
    draft_.registers.Forget();
    accesses_.Forget();
    temps_.clear();
}

Value Rewriter::Read(int temp) {
    if (temp == kCpuTemp) {
        return {kCpuTemp};
    }
    if (temp <= kPcTemp) {
        return temp == kPcTemp ? Constant(draft_.pc) : draft_.registers.Get(temp - kFirstRegisterTemp);
    }
    if (temp < kFirstTemp) {
        return draft_.values.Load(tlib_.OffsetOfGlobal(temp));
    }
    const size_t place = temp - kFirstTemp;
    return place < temps_.size() && temps_[place]
               ? *temps_[place]
               : draft_.values.Load(offsetof(Cpu, temps) + place * sizeof(uint64_t), kLd64);
}

void Rewriter::Write(int temp, Value value) {
    if (temp < kPcTemp) {
        const int slot = temp - kFirstRegisterTemp;
        flow_.sets_return_address |= slot == Registers::kLr && value.IsConstant();
        draft_.registers.Set(slot, value);
    } else if (temp == kPcTemp) {
        flow_.target = draft_.values.Compute(kOr, value, Constant(1));
    } else if (temp < kFirstTemp) {
        draft_.values.Store(tlib_.OffsetOfGlobal(temp), value);
    } else {
        temps_.resize(std::max<size_t>(temps_.size(), temp - kFirstTemp + 1));
        temps_[temp - kFirstTemp] = value;
    }
}

void Rewriter::AddOperation(const Operation& operation) {
    Values& values = draft_.values;
    const int64_t* arguments = operation.arguments;
    switch (operation.op) {
    case kMark:
    case kDiscard:
    case kBarrier:
    case kGotoBlock:
    case kExitBlock:
        return;
    case kMovi:
        return Write(arguments[0], Constant(arguments[1]));
    case kMov:
        return Write(arguments[0], values.Narrow(Read(arguments[1])));
    case kMov64:
        return Write(arguments[0], Read(arguments[1]));
    case kAdd:
    case kSub:
    case kAnd:
    case kOr:
    case kXor:
    case kShl:
    case kShr:
        return Write(arguments[0], values.Compute(operation.op, Read(arguments[1]), Read(arguments[2])));
    case kNot:
        return Write(arguments[0], values.Compute(kXor, Read(arguments[1]), Constant(~0u)));
    case kLabel:
    case kBr:
    case kBrCond:
    case kBrCond64:
        return AddBranching(operation);
    case kCall:
        return AddCall(operation);
    case kStore8 ... kStore64:
        flow_.stores = true;
        accesses_.Add(operation, Read(arguments[1]), Read(arguments[0]));
        return;
    case kLoad8u ... kLoad64:
        return Write(arguments[0], accesses_.Add(operation, Read(arguments[1]), {}));
    default:
        if (!AddStateAccess(operation)) {
            AddAsItIs(operation);
        }
    }
}

// The decoder reads no flag but the carry, other than for conditions. It sets N and Z together.
bool Rewriter::AddStateAccess(const Operation& operation) {
    if ((operation.op != kLd && operation.op != kSt) || operation.arguments[1] != kCpuTemp) {
        return false;
    }
    const int temp = operation.arguments[0];
    Registers& registers = draft_.registers;
    switch (operation.Constant(0)) {
    case offsetof(Cpu, carry):
        operation.op == kLd ? Write(temp, registers.Carry()) : registers.SetCarry(Read(temp));
        return true;
    case offsetof(Cpu, not_zero):
        if (operation.op == kSt) {
            registers.SetResult(Read(temp));
            return true;
        }
        [[fallthrough]];
    case offsetof(Cpu, negative):
    case offsetof(Cpu, overflow):
        if (operation.op == kLd) { // as by VSEL
            registers.StoreAll();
            AddCallOnCpu(PublishFlags);
        }
        return operation.op == kSt;
    case offsetof(Cpu, if_then):
        return operation.op == kSt;
    case offsetof(Cpu, thumb):
        flow_.leaves = true;
        [[fallthrough]];
    default:
        return false;
    }
}

void Rewriter::AddAsItIs(const Operation& operation) {
    Program& program = draft_.program;
    const int variables = operation.outputs + operation.inputs;
    int64_t arguments[16];
    std::copy_n(operation.arguments, variables + operation.constants, arguments);
    for (int place = operation.outputs; place < variables; place++) {
        arguments[place] = draft_.values.TempOf(Read(arguments[place]));
    }
    for (int place = 0; place < operation.outputs; place++) {
        arguments[place] = program.NewTemp(operation.is_wide || operation.op == kCall);
    }
    program.ops.push_back(operation.op);
    if (operation.op == kCall) {
        program.arguments.push_back(operation.arguments[-1]);
    }
    program.arguments.insert(program.arguments.end(), arguments, arguments + variables + operation.constants);
    for (int place = 0; place < operation.outputs; place++) {
        Write(operation.arguments[place], {static_cast<int>(arguments[place])});
    }
}

// A few instructions branch within themselves, such as STREX. All then goes through memory.
void Rewriter::AddBranching(const Operation& operation) {
    Program& program = draft_.program;
    draft_.registers.StoreAll();
    for (size_t place = 0; place < temps_.size(); place++) {
        if (temps_[place]) {
            draft_.values.Store(offsetof(Cpu, temps) + place * sizeof(uint64_t), *temps_[place], kSt64);
        }
    }
    const int label = first_label_ + operation.Constant(operation.constants - 1);
    program.labels = std::max(program.labels, label + 1);
    if (operation.inputs == 0) {
        program.Add(operation.op, {label});
    } else {
        const int left = draft_.values.TempOf(Read(operation.Input(0)));
        const int right = draft_.values.TempOf(Read(operation.Input(1)));
        program.Add(operation.op, {left, right, operation.Constant(0), label});
    }
    Forget();
}

void Rewriter::AddCall(const Operation& call) {
    Values& values = draft_.values;
    Registers& registers = draft_.registers;
    const auto input = [&](int place) { return Read(call.Input(place)); };
    const auto give = [&](Value value) { Write(call.arguments[0], value); };
    switch (tlib_.HelperAt(FunctionOf(call))) {
    case Helper::kIdle:
        return;
    case Helper::kAdd:
        return give(registers.Add(input(0), input(1)));
    case Helper::kSubtract:
        return give(registers.Subtract(input(0), input(1)));
    case Helper::kAddWithCarry:
        return give(registers.AddWithCarry(input(0), input(1)));
    case Helper::kSubtractWithCarry:
        return give(registers.AddWithCarry(input(0), values.Compute(kXor, input(1), Constant(~0u))));
    case Helper::kExchange: // tlib would fault in a branch to an even address, and not on arriving there
        flow_.target = input(1);
        return;
    case Helper::kSendEvent:
        return values.Store(offsetof(Cpu, has_event), Constant(1), kSt8);
    case Helper::kReserve:
        return values.Store(OWN_OFFSET(reserved), input(1));
    case Helper::kCancelReservation:
        return values.Store(OWN_OFFSET(reserved), Constant(kNoTag));
    case Helper::kCheckReservation:
        return give(values.Test({kNe, values.Load(OWN_OFFSET(reserved)), input(1)}));
    case Helper::kReadSpecial:
        return AddSpecialRead(call);
    case Helper::kWriteSpecial:
        return AddSpecialWrite(call);
    case Helper::kNeedsState:
        return AddCallWithState(call);
    case Helper::kDivide:
        if (draft_.key.mode & kTrapsDivision) {
            draft_.ExitIf({kEq, input(1), Constant(0)},
                          draft_.NewExit(Exit::kZeroDivisor, draft_.pc, draft_.if_then));
        }
        return AddAsItIs(call);
    case Helper::kTrap:
        flow_.leaves = true;
        return values.Store(offsetof(Cpu, trap), input(0), kSt8);
    case Helper::kAwaitInterrupt:
        flow_.leaves = true;
        return values.Store(offsetof(Cpu, awaits_interrupt), Constant(1), kSt8);
    case Helper::kAwaitEvent:
        flow_.leaves = true;
        return values.Store(offsetof(Cpu, awaits_event), Constant(1), kSt8);
    case Helper::kOther:
        return AddAsItIs(call);
    }
}

void Rewriter::AddSpecialRead(const Operation& call) {
    Values& values = draft_.values;
    const Value special = Read(call.Input(1));
    if (special.offset == kPrimask || special.offset == kIpsr) {
        Write(call.arguments[0],
              values.Load(special.offset == kIpsr ? offsetof(Cpu, exception) : offsetof(Cpu, primask)));
    } else if (special.offset <= kLastStatusRegister) {
        draft_.registers.StoreAll();
        const int status = draft_.program.NewTemp(true);
        draft_.program.AddCall(reinterpret_cast<void*>(ReadStatus), status,
                               {kCpuTemp, values.TempOf(special)});
        Write(call.arguments[0], {status});
    } else if (special.offset > kPrimask) {
        AddAsItIs(call);
    } else {
        AddCallWithState(call);
    }
}

void Rewriter::AddSpecialWrite(const Operation& call) {
    Values& values = draft_.values;
    const uint32_t special = Read(call.Input(1)).offset;
    const Value value = Read(call.Input(2));
    const bool is_privileged = draft_.key.mode & kPrivileged;
    if (special <= kLastStatusRegister) {
        draft_.registers.StoreAll();
        draft_.program.AddCall(reinterpret_cast<void*>(WriteStatus), Value::kNone,
                               {kCpuTemp, values.TempOf(Constant(code_)), values.TempOf(value)});
        draft_.registers.Forget();
    } else if (special == kPrimask && is_privileged) {
        const Value mask = values.Compute(kAnd, value, Constant(1));
        values.Store(offsetof(Cpu, primask), mask);
        flow_.may_unmask = mask != Constant(1);
    } else if (special == kBasePriority || special == kBasePriorityMax) { // the helper tells the host
        draft_.Count();
        values.Store(OWN_OFFSET(budget), {kBudgetTemp});
        AddAsItIs(call);
        draft_.program.Add(kLd, {kBudgetTemp, kCpuTemp, OWN_OFFSET(budget)});
        flow_.ends_block = true;
    } else {
        AddCallWithState(call);
        if (special == kControl && is_privileged && draft_.key.mode & kHasFpu) { // tlib has cleared FPCA
            const Value float_context = values.Compute(kAnd, value, Constant(4));
            values.Store(offsetof(Cpu, control),
                         values.Compute(kOr, values.Load(offsetof(Cpu, control)), float_context));
        }
        flow_.leaves = true;
    }
}

void Rewriter::AddCallWithState(const Operation& call) {
    draft_.registers.StoreAll();
    AddCallOnCpu(PublishFlags);
    draft_.registers.Forget();
    AddAsItIs(call);
    AddCallOnCpu(AdoptFlags);
}

void Rewriter::AddCallOnCpu(void (*function)(Cpu*)) {
    draft_.program.AddCall(reinterpret_cast<void*>(function), Value::kNone, {kCpuTemp});
}
