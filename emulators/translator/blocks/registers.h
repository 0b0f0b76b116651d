#pragma once

#include <array>
#include <optional>

#include "blocks/values.h"

// What is known of the core's registers and flags at one place in a block. They are stored as late as can be.
class Registers {
public:
    enum Slot { kSp = 13, kLr, kResult, kSign, kMinuend, kCarryRule, kSubtrahend, kSlots };

    struct Known {
        std::optional<Value> value;
        bool is_unstored = false;
    };
    using Snapshot = std::array<Known, kSlots>;

    explicit Registers(Values& values) : values_(values) {}

    Value Get(int slot);
    void Set(int slot, Value value);
    void StoreAll();
    void Forget() { known_ = {}; }

    const Snapshot& Now() const { return known_; }
    // Takes back what was set since then, unless the condition holds. Nothing may have been stored meanwhile.
    void KeepIf(const Condition& condition, const Snapshot& before);

    // These set the flags.
    Value Add(Value left, Value right);
    Value Subtract(Value left, Value right);
    Value AddWithCarry(Value left, Value right);
    void SetResult(Value result);
    void SetCarry(Value carry);

    Value Carry();

    // By its number in the ARMv7-M Architecture Reference Manual, A7.3. Not for "always".
    Condition ConditionOf(int code);

private:
    Value Load(int slot);
    Value Negative();
    Value Overflow();
    bool IsAfterSubtraction() const;

    Values& values_;
    Snapshot known_;
    // The last of each, which tell what the slots mean if those still hold the same.
    std::array<Value, 3> subtraction_;
    Value carry_;
};
