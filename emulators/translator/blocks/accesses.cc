#include "blocks/accesses.h"

#include <algorithm>
#include <cstdlib>

namespace {

constexpr uint32_t kFirstPeripheral = 0x40000000; // ARMv7-M Architecture Reference Manual, B3.1
constexpr uint32_t kLongestTransferBytes = 256;

struct AccessShape {
    uint32_t bytes;
    Op direct;
};

const AccessShape& ShapeOf(Op op) {
    static constexpr AccessShape kShapes[] = {{1, kLd8u}, {1, kLd8s}, {2, kLd16u}, {2, kLd16s},
                                              {4, kLd},   {4, kLd},   {4, kLd},    {8, kLd64},
                                              {1, kSt8},  {2, kSt16}, {4, kSt},    {8, kSt64}};
    return kShapes[op - kLoad8u];
}

uint32_t Extended(Op op, uint32_t value) {
    return op == kLoad8s ? static_cast<int8_t>(value) : op == kLoad16s ? static_cast<int16_t>(value) : value;
}

} // namespace

void Accesses::BeginInstruction(uint32_t code, const Instruction& instruction) {
    count_ = std::ranges::count_if(instruction.operations, &Operation::IsAccess);
    site_ = -1;
    reach_ = count_ > 0 ? knowledge_.ReachOf(draft_.pc) : Reach::kRam;
    if (draft_.key.mode & kGuarded) {
        reach_ = std::max(reach_, Reach::kMemory);
    }
    // A3.2.1: those for several registers, exclusive ones, and the FPU's.
    const bool is_table_branch = (code & 0xFFE0FFF0) == 0xF000E8D0;
    needs_alignment_ = (code & 0xF000) == 0xC000 || ((code & 0xFA00) == 0xE800 && !is_table_branch);
    has_window_ = false;
}

// An instruction can be begun again after any of its accesses, as its results are stored only behind the
// last.
Value Accesses::Add(const Operation& access, Value address, Value stored) {
    const Layout& layout = knowledge_.layout;
    const uint32_t bytes = ShapeOf(access.op).bytes;
    if (!address.IsConstant()) {
        return reach_ == Reach::kRam ? ThroughWindow(access.op, address, stored)
                                     : ThroughTlb(access, address, stored);
    }
    const bool is_privileged = access.Constant(0) == 0;
    if (access.op < kLoad64 && count_ == 1) {
        if (const auto value = knowledge_.TrustedBytes(address.offset, bytes, is_privileged)) {
            return Constant(Extended(access.op, *value));
        }
    }
    const uint32_t offset = address.offset - layout.ram_start;
    const uint32_t reach_bytes = count_ > 1 ? kLongestTransferBytes : bytes;
    if (!(draft_.key.mode & kGuarded) && site_ < 0 && offset % std::min(bytes, 4u) == 0 &&
        offset <= layout.ram_bytes - reach_bytes) {
        return Direct(access.op, kRamTemp, offset, stored);
    }
    return ThroughTlb(access, address, stored);
}

Value Accesses::Direct(Op op, int base, int offset, Value stored) {
    if (op < kStore8) {
        return draft_.values.Load(offset, ShapeOf(op).direct, base);
    }
    draft_.values.Store(offset, stored, ShapeOf(op).direct, base);
    return {};
}

Value Accesses::ThroughWindow(Op op, Value address, Value stored) {
    Values& values = draft_.values;
    const int32_t bytes = ShapeOf(op).bytes;
    if (needs_alignment_ && !has_window_ && bytes > 1 && !values.IsWordAligned(address)) {
        ExitIf({kNe, values.Compute(kAnd, address, Constant(bytes == 2 ? 1 : 3)), Constant(0)});
        if (bytes > 2) {
            values.SetWordAligned(address);
        }
    }
    Window& window = WindowFor(address);
    const int32_t distance = address.offset - window.first.offset;
    const Value loaded = Direct(op, window.pointer, 0, stored);
    auto& arguments = draft_.program.arguments;
    window.uses.emplace_back(arguments.size() - 1, distance);
    window.low = std::min(window.low, distance);
    window.high = std::max(window.high, distance + bytes);
    const Layout& layout = knowledge_.layout;
    arguments[window.start_argument] =
        static_cast<int32_t>(window.first.offset + window.low - layout.ram_start);
    arguments[window.limit_argument] = layout.ram_bytes - (window.high - window.low);
    for (const auto& [argument, its_distance] : window.uses) {
        arguments[argument] = its_distance - window.low;
    }
    return loaded;
}

Accesses::Window& Accesses::WindowFor(Value address) {
    // The rest of an instruction's accesses must find the window of its first.
    const int64_t reach_bytes = knowledge_.layout.ram_bytes / 4 + (has_window_ ? kLongestTransferBytes : 0);
    has_window_ = true;
    for (Window& window : windows_) {
        const int64_t distance = static_cast<int32_t>(address.offset - window.first.offset);
        if (window.first.temp == address.temp && std::abs(distance) < reach_bytes) {
            return window;
        }
    }
    Values& values = draft_.values;
    Value start, limit;
    draft_.registers.StoreAll();
    const size_t start_argument = values.NewOpenConstant(start),
                 limit_argument = values.NewOpenConstant(limit);
    const Value offset = values.Compute(kAdd, {address.temp}, start);
    ExitIf({kGtu, offset, limit});
    const int pointer = values.Compute64(kAdd64, offset, {kRamTemp}).temp;
    return windows_.emplace_back(Window{address, 0, 0, pointer, start_argument, limit_argument, {}});
}

void Accesses::ExitIf(const Condition& condition) {
    draft_.ExitIf(condition, draft_.NewExit(Exit::kOutsideRam, draft_.pc, draft_.if_then));
}

Value Accesses::ThroughTlb(const Operation& access, Value address, Value stored) {
    Values& values = draft_.values;
    if (site_ < 0) {
        draft_.registers.StoreAll();
        site_ = draft_.NewExit(Exit::kAccess, draft_.pc, draft_.if_then);
        Exit& site = draft_.exits[site_];
        site.may_use_bus =
            reach_ == Reach::kBus || (address.IsConstant() && address.offset >= kFirstPeripheral);
        site.is_privileged = access.Constant(0) == 0;
        site.needs_alignment = needs_alignment_;
        values.Store(OWN_OFFSET(site), Constant(site_));
    }
    if (MayUseBus()) {
        return ByCall(access.op, address, stored);
    }
    const bool is_store = access.op >= kStore8;
    const bool is_wide = access.op == kLoad8s || access.op == kLoad16s || access.op >= kLoad32s;
    const int place = values.TempOf(address);
    const int data = is_store ? values.TempOf(stored) : draft_.program.NewTemp(is_wide);
    draft_.program.Add(access.op, {data, place, access.Constant(0)});
    return {data};
}

// The TLB would not serve.
Value Accesses::ByCall(Op op, Value address, Value stored) {
    Program& program = draft_.program;
    const void* function = tlib_.SlowAccessOf(ShapeOf(op).bytes, op >= kStore8);
    const int place = draft_.values.TempOf(address);
    if (op >= kStore8) {
        program.AddCall(function, Value::kNone, {place, draft_.values.TempOf(stored)});
        return {};
    }
    const int loaded = program.NewTemp(op == kLoad64);
    program.AddCall(function, loaded, {place});
    if (op != kLoad8s && op != kLoad16s) {
        return {loaded};
    }
    const int extended = program.NewTemp(false);
    program.Add(op == kLoad8s ? kExt8s : kExt16s, {extended, loaded});
    return {extended};
}
