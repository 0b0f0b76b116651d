#include "blocks/values.h"

#include <optional>

namespace {

std::optional<uint32_t> Fold(Op op, uint32_t left, uint32_t right) {
    switch (op) {
    case kAnd:
        return left & right;
    case kOr:
        return left | right;
    case kXor:
        return left ^ right;
    case kShl:
        return left << right % 32;
    case kShr:
        return left >> right % 32;
    default:
        return std::nullopt;
    }
}

} // namespace

int Values::TempOf(Value value) {
    if (value.IsConstant()) {
        const int temp = program_.NewTemp(false);
        program_.Add(kMovi, {temp, static_cast<int32_t>(value.offset)});
        return temp;
    }
    if (value.offset == 0) {
        return value.temp;
    }
    for (const auto& [sum, temp] : sums_) {
        if (sum == value) {
            return temp;
        }
    }
    const int addend = TempOf(Constant(value.offset)), temp = program_.NewTemp(false);
    program_.Add(kAdd, {temp, value.temp, addend});
    sums_.emplace_back(value, temp);
    return temp;
}

Value Values::Narrow(Value value) {
    if (value.offset != 0 || !program_.IsWide(value.temp)) {
        return value;
    }
    const int temp = program_.NewTemp(false);
    program_.Add(kExt32u, {temp, value.temp});
    return {temp};
}

Value Values::Compute(Op op, Value left, Value right) {
    if (left.IsConstant() && !right.IsConstant() && (op == kAdd || op == kAnd || op == kOr || op == kXor)) {
        std::swap(left, right);
    }
    if (right.IsConstant()) {
        if (op == kAdd || op == kSub) {
            return {left.temp, op == kAdd ? left.offset + right.offset : left.offset - right.offset};
        }
        if (const auto result = Fold(op, left.offset, right.offset); result && left.IsConstant()) {
            return Constant(*result);
        }
        if (op == kAnd ? right.offset == ~0u || (right.offset == ~3u && IsWordAligned(left))
                       : right.offset == 0 && Fold(op, 0, 0)) {
            return left;
        }
    }
    const int first = TempOf(left), second = TempOf(right), temp = program_.NewTemp(false);
    program_.Add(op, {temp, first, second});
    is_aligned_[temp] = op == kAnd && right == Constant(~3u);
    return {temp};
}

Value Values::Compute64(Op op, Value left, Value right) {
    const int first = TempOf(left), second = TempOf(right), temp = program_.NewTemp(true);
    program_.Add(op, {temp, first, second});
    return {temp};
}

Value Values::Test(const Condition& condition) {
    const int left = TempOf(condition.left), right = TempOf(condition.right), temp = program_.NewTemp(false);
    program_.Add(kSetCond, {temp, left, right, condition.cond});
    return {temp};
}

Value Values::Choose(const Condition& condition, Value if_true, Value if_false) {
    const int left = TempOf(condition.left), right = TempOf(condition.right);
    const int first = TempOf(if_true), second = TempOf(if_false), temp = program_.NewTemp(false);
    program_.Add(kMovCond, {temp, left, right, first, second, condition.cond});
    return {temp};
}

Value Values::Load(int offset, Op op, int base) {
    const int temp = program_.NewTemp(op == kLd64);
    program_.Add(op, {temp, base, offset});
    return {temp};
}

void Values::Store(int offset, Value value, Op op, int base) {
    program_.Add(op, {TempOf(value), base, offset});
}

size_t Values::NewOpenConstant(Value& value) {
    value = {TempOf(Constant(0))};
    return program_.arguments.size() - 1;
}

bool Values::IsWordAligned(Value value) const {
    return value.offset % 4 == 0 && (value.IsConstant() || is_aligned_[value.temp]);
}

void Values::SetWordAligned(Value value) {
    if (value.offset % 4 == 0 && !value.IsConstant()) {
        is_aligned_[value.temp] = true;
    }
}
