#include "running/core.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "running/entry.h"

namespace {

constexpr uint32_t kFirstReturnCode = 0xFFFFFF00;

// An observer runs within an access of its node's core, so this is the innermost.
thread_local Core* running;

// Most of it is never touched. Each begins elsewhere in its page, or all would share a few sets of the
// caches.
State& NewState() {
    constexpr size_t kLineBytes = 64, kStrideLines = 7, kHostPageBytes = 4096;
    thread_local size_t count;
    const auto start = reinterpret_cast<uintptr_t>(std::calloc(1, sizeof(State) + 2 * kHostPageBytes));
    const uintptr_t page = (start + kHostPageBytes - 1) & -kHostPageBytes;
    return *reinterpret_cast<State*>(page + count++ * kStrideLines * kLineBytes % kHostPageBytes);
}

} // namespace

uint64_t SlowAccess(uint32_t address, uint64_t value, Cpu* cpu, int shape) {
    return static_cast<Core*>(OwnOf(cpu).core)->Access(address, value, shape);
}

Core::Core(const Host& host, void* handle)
    : state_(NewState()), host_(host), handle_(handle), memory_(state_.cpu, host, handle) {
    state_.own.core = this;
}

Tlib::Hooks Core::Hooks() {
    const auto place = [](void (*function)()) { return reinterpret_cast<void*>(function); };
    return {
        .accesses = {place(SlowLoad1), place(SlowLoad2), place(SlowLoad4), place(SlowLoad8),
                     place(SlowStore1), place(SlowStore2), place(SlowStore4), place(SlowStore8)},
        // The FPU's lazy save, into a frame that has been checked as far as its basic part.
        .store_word =
            [](uint64_t address, uint64_t value) {
                const Layout& layout = running->translations_->knowledge.layout;
                uint8_t* found = nullptr;
                if (address - layout.ram_start <= layout.ram_bytes - 4) {
                    found = running->state_.own.ram + (address - layout.ram_start);
                } else {
                    running->memory_.Find(address, 4, kWrite, true, found);
                }
                if (found) {
                    std::memcpy(found, &value, 4);
                }
            },
        .set_base_priority = [](int value) { running->host_.set_base_priority(running->handle_, value); },
        .give_up =
            [] {
                if (running && running->is_in_code_) {
                    running->Abandon(Stop::kUnknownInstruction);
                }
            },
    };
}

void Core::Join(Translations& translations, uint8_t* ram) {
    translations_ = &translations;
    state_.own.ram = ram;
}

void Core::Reset() {
    std::memcpy(&state_.cpu, translations_->model, offsetof(Cpu, after_registers));
    state_.own.reserved = kNoTag;
    memory_.ForgetPages(0, 1ull << 32);
}

Stop Core::Run(int settings) {
    settings_ = settings;
    if (!(settings & kKeepsMemory)) {
        memory_.StopKeeping();
    }
    Core* outer = std::exchange(running, this);
    Cpu* outer_cpu = translations_->tlib.Select(&state_.cpu);
    AdoptFlags(&state_.cpu);
    const Stop stop = RunBlocks();
    PublishFlags(&state_.cpu);
    translations_->tlib.Select(outer_cpu);
    running = outer;
    return stop;
}

bool Core::NeedsHost() const {
    const Cpu& cpu = state_.cpu;
    return !cpu.thumb || cpu.pc >= kFirstReturnCode || cpu.awaits_interrupt || cpu.awaits_event || cpu.trap;
}

// Whatever changes it makes the core return.
uint8_t Core::ModeNow() const {
    constexpr uint32_t kUnprivileged = 1, kFpuForAll = 3 << 20;
    const Cpu& cpu = state_.cpu;
    const bool is_privileged = cpu.exception != 0 || !(cpu.control & kUnprivileged);
    const bool has_fpu = cpu.is_fpu_on && (is_privileged || (cpu.cpacr & kFpuForAll) == kFpuForAll);
    return (is_privileged ? kPrivileged : 0) | (has_fpu ? kHasFpu : 0) |
           (settings_ & (kChecksMpu | kChecksAlignment | kKeepsMemory) ? kGuarded : 0) |
           (settings_ & kChecksDivisors ? kTrapsDivision : 0);
}

Stop Core::RunBlocks() {
    Cpu& cpu = state_.cpu;
    Own& own = state_.own;
    const uint8_t mode = ModeNow();
    own.jumps = translations_->JumpsOf(mode);
    for (int from = Translations::kNoExit; own.budget > 0 && cpu.thumb && cpu.pc < kFirstReturnCode;) {
        if (translations_->Renew()) {
            from = Translations::kNoExit;
        }
        const Key key{cpu.pc, static_cast<uint8_t>(cpu.if_then % 16 ? cpu.if_then : 0), mode, false};
        const uint8_t* code = translations_->Find(key, from);
        if (!code && !(code = FindChecked(key))) {
            return Stop::kRefused;
        }
        is_in_code_ = true;
        from = EnterCode(&cpu, code);
        is_in_code_ = false;
        const Stop abandoned_for = std::exchange(abandoned_for_, Stop::kRan);
        if (abandoned_for == Stop::kUnknownInstruction) {
            return abandoned_for;
        }
        const Exit& exit = translations_->exit(from);
        own.budget -= exit.uncounted;
        cpu.if_then = exit.if_then;
        if (exit.kind == Exit::kIndirect) {
            cpu.last_branch = exit.pc;
            cpu.thumb = cpu.pc & 1;
            cpu.pc &= ~1u;
            continue;
        }
        cpu.pc = exit.pc;
        if (abandoned_for != Stop::kRan || exit.kind == Exit::kZeroDivisor) {
            own.budget--; // an instruction that faults takes its time too
            return exit.kind == Exit::kZeroDivisor ? Stop::kZeroDivisor : abandoned_for;
        }
        if (exit.kind == Exit::kLeave || exit.kind == Exit::kUnknown) {
            return exit.kind == Exit::kLeave ? Stop::kRan : Stop::kUnknownInstruction;
        }
        if (exit.kind == Exit::kOutsideRam || exit.kind == Exit::kAccess) {
            translations_->Learn(from, exit.kind == Exit::kAccess ? Reach::kBus : Reach::kMemory);
            from = Translations::kNoExit;
        }
    }
    return Stop::kRan;
}

const uint8_t* Core::FindChecked(Key key) {
    const auto bytes = memory_.CodeAt(key.pc, key.mode & kPrivileged);
    key.is_step = state_.own.budget < Builder::kMostInstructions;
    return bytes.empty() ? nullptr : translations_->FindChecked(key, bytes);
}

uint64_t Core::Access(uint32_t address, uint64_t value, int shape) {
    const Exit site = translations_->exit(state_.own.site);
    const bool is_store = shape < 0;
    const uint32_t bytes = std::abs(shape), part_bytes = std::min(bytes, 4u);
    const uint32_t stray_bytes = address & (part_bytes - 1);
    if (stray_bytes == 0) {
        const uint64_t low = AccessPart(site, address, part_bytes, is_store, value);
        return bytes < 8 ? low
                         : low | uint64_t{AccessPart(site, address + 4, 4, is_store, value >> 32)} << 32;
    }
    if (site.needs_alignment || settings_ & kChecksAlignment) {
        state_.own.unaligned_address = address;
        Abandon(Stop::kUnaligned);
    }
    uint64_t loaded = 0;
    for (uint32_t done = 0; done < bytes;) {
        const uint32_t step = (address + done) % 2 == 0 && bytes - done >= 2 ? 2 : 1;
        loaded |= uint64_t{AccessPart(site, address + done, step, is_store, value >> 8 * done)} << 8 * done;
        done += step;
    }
    return loaded;
}

// It is aligned.
uint32_t Core::AccessPart(const Exit& site, uint32_t address, uint32_t bytes, bool is_store, uint32_t value) {
    Own& own = state_.own;
    uint8_t* found = nullptr;
    const bool is_free_bus =
        address >= own.first_bus_address && site.is_privileged && !(settings_ & kChecksMpu);
    if (!is_free_bus && !memory_.Find(address, bytes, is_store ? kWrite : kRead, site.is_privileged, found)) {
        Abandon(Stop::kRefused);
    }
    const uint32_t mask = UINT32_MAX >> (32 - 8 * bytes), shift = address % 4 * 8;
    if (found) {
        uint32_t word;
        uint8_t* place = found - address % 4;
        std::memcpy(&word, place, sizeof word);
        if (is_store) {
            word = (word & ~(mask << shift)) | (value & mask) << shift;
            std::memcpy(place, &word, sizeof word);
        }
        return word >> shift & mask;
    }
    if (!site.may_use_bus) {
        Abandon(Stop::kRan); // to be translated anew
    }
    // The host sees the core as it is before the instruction.
    state_.cpu.pc = site.pc;
    state_.cpu.if_then = site.if_then;
    PublishFlags(&state_.cpu);
    own.budget -= site.uncounted;
    if (is_store) {
        host_.write(handle_, address, (value & mask) << shift, mask << shift);
    } else {
        value = host_.read(handle_, address) >> shift & mask;
    }
    own.budget += site.uncounted;
    if (std::exchange(own.is_refused, 0)) {
        Abandon(Stop::kRefused);
    }
    return value;
}

void Core::Abandon(Stop stop) {
    abandoned_for_ = stop;
    AbandonCode(&state_.cpu, state_.own.site);
}
