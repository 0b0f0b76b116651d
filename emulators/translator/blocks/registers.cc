#include "blocks/registers.h"

namespace {

constexpr uint32_t kTopBit = 1u << 31;

int OffsetOf(int slot) {
    return slot < Registers::kResult ? 4 * slot : OWN_OFFSET(result) + 4 * (slot - Registers::kResult);
}

} // namespace

Value Registers::Load(int slot) {
    const Value value = values_.Load(OffsetOf(slot));
    if (slot == kSp) {
        values_.SetWordAligned(value);
    }
    return value;
}

Value Registers::Get(int slot) {
    if (!known_[slot].value) {
        known_[slot].value = Load(slot);
    }
    return *known_[slot].value;
}

void Registers::Set(int slot, Value value) {
    if (known_[slot].value != value) {
        known_[slot] = {values_.Narrow(value), true};
    }
}

void Registers::StoreAll() {
    for (int slot = 0; slot < kSlots; slot++) {
        if (!known_[slot].is_unstored) {
            continue;
        }
        // The upper half of a variable is 0, so one store does for two.
        const bool is_pair = (slot == kResult || slot == kMinuend) && known_[slot + 1].is_unstored &&
                             known_[slot + 1].value == Constant(0);
        values_.Store(OffsetOf(slot), *known_[slot].value, is_pair ? kSt64 : kSt);
        known_[slot].is_unstored = known_[slot + is_pair].is_unstored = false;
    }
}

void Registers::KeepIf(const Condition& condition, const Snapshot& before) {
    for (int slot = 0; slot < kSlots; slot++) {
        if (known_[slot].is_unstored && known_[slot].value != before[slot].value) {
            const Value earlier = before[slot].value ? *before[slot].value : Load(slot);
            known_[slot].value = values_.Choose(condition, *known_[slot].value, earlier);
        }
    }
}

Value Registers::Add(Value left, Value right) {
    if (right.IsConstant() && right.offset % kTopBit != 0) {
        return Subtract(left, Constant(-right.offset));
    }
    const Value sum = values_.Compute(kAdd, left, right);
    SetResult(sum);
    Set(kMinuend, sum);
    Set(kSubtrahend, right);
    Set(kCarryRule, Constant(kIfBorrow));
    return sum;
}

Value Registers::Subtract(Value left, Value right) {
    const Value difference = values_.Compute(kSub, left, right);
    SetResult(difference);
    Set(kMinuend, left);
    Set(kSubtrahend, right);
    Set(kCarryRule, Constant(kIfNoBorrow));
    subtraction_ = {left, right, difference};
    return difference;
}

Value Registers::AddWithCarry(Value left, Value right) {
    const Value carry = Carry(), part = values_.Compute(kAdd, left, right);
    const Value sum = values_.Compute(kAdd, part, carry);
    const Value first_carry = values_.Test({kLtu, part, left}),
                second_carry = values_.Test({kLtu, sum, part});
    const Value from_left = values_.Compute(kXor, left, sum), from_right = values_.Compute(kXor, right, sum);
    SetResult(sum);
    SetCarry(values_.Compute(kOr, first_carry, second_carry));
    // As in `AdoptFlags`.
    Set(kMinuend, values_.Compute(kXor, values_.Compute(kAnd, from_left, from_right), Constant(~0u)));
    Set(kSubtrahend, Constant(kTopBit));
    return sum;
}

void Registers::SetResult(Value result) {
    Set(kResult, result);
    Set(kSign, Constant(0));
}

void Registers::SetCarry(Value carry) {
    carry_ = carry;
    Set(kCarryRule, values_.Compute(kAdd, carry, Constant(kClear)));
}

Value Registers::Carry() {
    const Value rule = Get(kCarryRule);
    if (rule == values_.Compute(kAdd, carry_, Constant(kClear))) {
        return carry_;
    }
    if (rule.IsConstant() && rule.offset < kClear) {
        return values_.Test({rule.offset == kIfBorrow ? kLtu : kGeu, Get(kMinuend), Get(kSubtrahend)});
    }
    // As in `PublishFlags`.
    const Value no_borrow = values_.Test({kGeu, Get(kMinuend), Get(kSubtrahend)});
    const Value counts = values_.Compute(kXor, values_.Compute(kShr, rule, Constant(1)), Constant(1));
    return values_.Compute(kAnd, values_.Compute(kXor, values_.Compute(kAnd, no_borrow, counts), rule),
                           Constant(1));
}

Value Registers::Negative() {
    return values_.Compute(kOr, Get(kResult), Get(kSign));
}

Value Registers::Overflow() {
    const Value x = Get(kMinuend), y = Get(kSubtrahend), signs_differ = values_.Compute(kXor, x, y);
    return values_.Compute(kAnd, signs_differ, values_.Compute(kXor, x, values_.Compute(kSub, x, y)));
}

bool Registers::IsAfterSubtraction() const {
    return known_[kMinuend].value == subtraction_[0] && known_[kSubtrahend].value == subtraction_[1] &&
           known_[kResult].value == subtraction_[2] && known_[kSign].value == Constant(0) &&
           known_[kCarryRule].value == Constant(kIfNoBorrow);
}

Condition Registers::ConditionOf(int code) {
    enum { kEqual = 0, kCarrySet = 2, kMinus = 4, kOverflown = 6, kHigher = 8, kNotLess = 10, kGreater = 12 };
    if (code % 2) {
        return !ConditionOf(code - 1);
    }
    const Value zero = Constant(0);
    if (IsAfterSubtraction() && code != kMinus && code != kOverflown) {
        constexpr Cond kComparisons[] = {kEq, kGeu, kEq, kEq, kGtu, kGe, kGt};
        return {kComparisons[code / 2], subtraction_[0], subtraction_[1]};
    }
    switch (code) {
    case kEqual:
        return {kEq, Get(kResult), zero};
    case kCarrySet:
        return {kNe, Carry(), zero};
    case kMinus:
        return {kLt, Negative(), zero};
    case kOverflown:
        return {kLt, Overflow(), zero};
    case kNotLess:
        return {kGe, values_.Compute(kXor, Negative(), Overflow()), zero};
    default:
        const Value or_equal = code == kHigher ? Carry() : values_.Test(ConditionOf(kNotLess));
        return {kGtu, or_equal, values_.Test(ConditionOf(kEqual))};
    }
}
