#pragma once

#include <bitset>
#include <cstdint>
#include <vector>

#include "tlib/program.h"
#include "tlib/state.h"

// A variable, which is set only once, plus a constant. The sum is computed only where it is needed.
struct Value {
    static constexpr int kNone = -1;

    int temp = kNone;
    uint32_t offset = 0;

    bool IsConstant() const { return temp == kNone; }
    bool operator==(const Value&) const = default;
};

inline Value Constant(uint32_t number) {
    return {Value::kNone, number};
}

struct Condition {
    Cond cond;
    Value left, right;

    Condition operator!() const { return {static_cast<Cond>(cond ^ 1), left, right}; }
};

// Adds operations on values to a program, unless their results are known.
class Values {
public:
    explicit Values(Program& program) : program_(program) {}

    int TempOf(Value value);
    Value Narrow(Value value);
    Value Compute(Op op, Value left, Value right);
    Value Compute64(Op op, Value left, Value right);
    Value Test(const Condition& condition); // 0 or 1
    Value Choose(const Condition& condition, Value if_true, Value if_false);

    // `base` is a variable that points to the host's memory.
    Value Load(int offset, Op op = kLd, int base = kCpuTemp);
    void Store(int offset, Value value, Op op = kSt, int base = kCpuTemp);

    // A constant that may be changed until the program is done. Gives its place among the arguments.
    size_t NewOpenConstant(Value& value);

    bool IsWordAligned(Value value) const;
    void SetWordAligned(Value value);

    // No variable outlives a label.
    void Forget() { sums_.clear(); }

private:
    Program& program_;
    std::vector<std::pair<Value, int>> sums_;
    std::bitset<kMostTemps> is_aligned_;
};
