#include "tlib/tlib.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <bit>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

struct Tlib::Tcg {
    struct Variable {
        uint8_t unnamed_1[32];
        int64_t offset;
        uint8_t unnamed_2[16];
    };
    struct Context {
        uint8_t unnamed[48];
        Variable* variables;
    };

    Context* context;
    Op* ops;
    int64_t* arguments;
    void* prologue;
    uint16_t* marks;
    void* marked_data;
    void* accesses[8];
    Decoder* decoder;
};

struct Tlib::OpShape {
    enum Flags : uint8_t { kEndsBasicBlock = 1, kWide = 8 };

    const char* name;
    uint8_t outputs, inputs, constants, arguments, flags;
    void* unnamed[2];
};

struct Tlib::Decoder {
    struct Block {
        uint64_t pc, flags, unnamed[30];
    };
    enum Ending { kNone, kDirectBranch = 3 };

    Block* block;
    uint32_t pc, unnamed_1, ending, unnamed_2[3], is_conditional, unnamed_3[23];
};

namespace {

constexpr uint32_t kUndefined = 0xA000F7F0; // UDF.W
constexpr int kR13 = 13, kR14 = 14, kR15 = 15;

thread_local std::jmp_buf* decoding;
thread_local int64_t* arguments_end;
void (*give_up_running)();

[[noreturn]] void Refuse(const char* problem) {
    std::fprintf(stderr, "Renode's translation library: %s\n", problem);
    std::abort();
}

void GiveUp(const char* message) {
    if (decoding) {
        std::longjmp(*decoding, 1);
    }
    give_up_running();
    Refuse(message);
}

uint64_t Nothing() {
    return 0;
}

} // namespace

template <typename T> T Tlib::Symbol(const char* name) const {
    void* address = dlsym(library_, name);
    return address ? reinterpret_cast<T>(address) : (Refuse(dlerror()), nullptr);
}

Tlib::Tlib(const char* path, const Hooks& hooks) : library_(dlopen(path, RTLD_NOW | RTLD_LOCAL)) {
    if (!library_) {
        Refuse(dlerror());
    }
    const auto bind = [this]<typename T>(T& pointer, const char* name) { pointer = Symbol<T>(name); };
    bind(cpu_, "cpu");
    bind(env_, "env");
    bind(shapes_, "tcg_op_defs");
    bind(next_op_, "gen_opc_ptr");
    bind(next_argument_, "gen_opparam_ptr");
    bind(writable_code_, "tcg_rw_buffer");
    bind(executable_code_, "tcg_rx_buffer");
    bind(code_bytes_, "code_gen_buffer_size");
    bind(start_function_, "tcg_func_start");
    bind(set_up_decoder_, "setup_disas_context");
    bind(decode_, "disas_insn");
    bind(finish_block_, "gen_intermediate_code_epilogue");
    bind(new_temp_[0], "tcg_temp_new_internal_i32");
    bind(new_temp_[1], "tcg_temp_new_internal_i64");
    bind(new_label_, "gen_new_label");
    bind(generate_, "tcg_gen_code");
    bind(get_fpscr, "vfp_get_fpscr");
    bind(set_fpscr, "vfp_set_fpscr");
    Attach(hooks);
    // It would spend 20 ms for each model on the coprocessor registers of other kinds of core.
    Redirect("system_instructions_and_registers_init", reinterpret_cast<void*>(Nothing));
    Redirect("system_instructions_and_registers_reset", reinterpret_cast<void*>(Nothing));
    Symbol<int (*)(const char*)>("tlib_init")("cortex-m3");
    tcg_ = *Symbol<Tcg**>("tcg");
    PrepareGenerator(hooks);
    NameHelpers();
}

void Tlib::Attach(const Hooks& hooks) {
    const auto attach = [this](const char* name, auto* function) {
        const std::string symbol = std::string("renode_external_attach__") + name;
        Symbol<void (*)(void*)>(symbol.c_str())(reinterpret_cast<void*>(function));
    };
    give_up_running = hooks.give_up;
    attach("FuncIntPtrIntPtr__Allocate", std::malloc);
    attach("FuncIntPtrIntPtrIntPtr__Reallocate", std::realloc);
    attach("ActionIntPtr__Free", std::free);
    attach("ActionString__ReportAbort", GiveUp);
    attach("ActionUInt64UInt64UInt64__WriteDoubleWordToBus", hooks.store_word);
    attach("ActionInt32UInt32__OnBASEPRIWrite", hooks.set_base_priority);
    for (const char* name : {
             "ActionInt32String__LogAsCpu",
             "ActionUInt64__OnTranslationCacheSizeChange",
             "FuncUInt32__HasEnabledTrustZone",
             "FuncUInt32__IsWfiAsNop",
             "FuncUInt32__IsWfeAndSevAsNop",
             "FuncUInt32__GetMpIndex",
             "FuncInt32__FindPendingIRQ",
             "ActionInt32__SetPendingIRQ",
         }) {
        attach(name, Nothing);
    }
}

// tlib calls even its own functions through its table of addresses.
void Tlib::Redirect(const char* name, void* replacement) {
    link_map* map;
    dlinfo(library_, RTLD_DI_LINKMAP, &map);
    const Elf64_Dyn* entry = map->l_ld;
    while (entry->d_tag != DT_PLTGOT) {
        entry++;
    }
    auto** slot = reinterpret_cast<void**>(entry->d_un.d_ptr);
    for (void* function = Symbol<void*>(name); *slot != function;) {
        slot++;
    }
    void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(slot) & -4096);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
    *slot = replacement;
    mprotect(page, 4096, PROT_READ);
}

void Tlib::PrepareGenerator(const Hooks& hooks) {
    std::memcpy(tcg_->accesses, hooks.accesses, sizeof hooks.accesses);
    using Fix = int (*)(int host_register, const char* name);
    if (Symbol<Fix>("tcg_global_reg_new_i32")(kR15, "budget") != kBudgetTemp ||
        Symbol<Fix>("tcg_global_reg_new_i64")(kR13, "ram") != kRamTemp) {
        Refuse("it is not that of Renode 1.16.1");
    }
    // The host's stack holds the calls of the emulated core.
    Symbol<void (*)(void*, int, int64_t, int64_t)>("tcg_set_frame")(
        tcg_->context, kR14, offsetof(Cpu, spills), sizeof Cpu::spills);
    // We store all state before a branch, so what is in the host's registers may stay there behind it.
    shapes_[kBrCond].flags &= ~OpShape::kEndsBasicBlock;
    // The optimiser would find nothing more, but might take out a branch that we count on.
    Redirect("tcg_optimize", reinterpret_cast<void*>(+[] { return arguments_end; }));
}

void Tlib::NameHelpers() {
    const auto name = [this](Helper helper, std::initializer_list<const char*> names) {
        for (const char* each : names) {
            helpers_[reinterpret_cast<int64_t>(Symbol<void*>((std::string("helper_") + each).c_str()))] =
                helper;
        }
    };
    name(Helper::kNeedsState, {"shl_cc", "shr_cc", "sar_cc", "ror_cc", "cpsr_read", "cpsr_write",
                               "get_r13_banked", "set_r13_banked", "get_user_reg", "set_user_reg"});
    name(Helper::kTrap, {"exception"});
    name(Helper::kAwaitInterrupt, {"wfi"});
    name(Helper::kAwaitEvent, {"wfe"});
    name(Helper::kIdle,
         {"acquire_global_memory_lock", "release_global_memory_lock", "invalidate_dirty_addresses_shared"});
    name(Helper::kAdd, {"add_cc"});
    name(Helper::kSubtract, {"sub_cc"});
    name(Helper::kAddWithCarry, {"adc_cc"});
    name(Helper::kSubtractWithCarry, {"sbc_cc"});
    name(Helper::kDivide, {"sdiv", "udiv"});
    name(Helper::kExchange, {"v8m_bx_update_pc"});
    name(Helper::kReadSpecial, {"v7m_mrs"});
    name(Helper::kWriteSpecial, {"v7m_msr"});
    name(Helper::kSendEvent, {"set_system_event"});
    name(Helper::kReserve, {"reserve_address"});
    name(Helper::kCheckReservation, {"check_address_reservation"});
    name(Helper::kCancelReservation, {"cancel_reservation"});
}

Helper Tlib::HelperAt(int64_t address) const {
    const auto found = helpers_.find(address);
    return found == helpers_.end() ? Helper::kOther : found->second;
}

int Tlib::OffsetOfGlobal(int temp) const {
    return tcg_->context->variables[temp].offset;
}

const void* Tlib::SlowAccessOf(uint32_t bytes, bool is_store) const {
    return tcg_->accesses[4 * is_store + std::countr_zero(bytes)];
}

Cpu* Tlib::NewModel(const char* name) {
    auto* model = static_cast<Cpu*>(std::calloc(1, sizeof(Cpu)));
    Cpu* before = Select(model);
    if (Symbol<int (*)(const char*)>("cpu_init")(name) != 0) {
        Refuse("it does not know the core");
    }
    Select(before);
    return model;
}

const Instruction& Tlib::Decode(Cpu* model, uint32_t pc, uint32_t code, uint8_t mode, bool is_in_it_block) {
    constexpr uint32_t kThumbNotSecure = 0x10009, kIsPrivileged = 0x40, kMayUseFpu = 0x80, kAlways = 0xE800;
    // Only the FPU's coprocessors are there, 10 and 11 (ARMv7-M Architecture Reference Manual, A5.3.18).
    if ((code & 0xEC00) == 0xEC00 && (code >> 25 & 7) != 5) {
        code = kUndefined;
    }
    // The decoder reads through the model's TLB.
    for (const uint32_t address : {pc, pc + 2}) {
        TlbEntry& entry = model->tlb[0][address / kPageBytes % kTlbEntries];
        entry.page = address & -kPageBytes;
        entry.addend = reinterpret_cast<uintptr_t>(&code) - pc;
    }
    Decoder::Block block{};
    block.pc = pc;
    block.flags = kThumbNotSecure | (mode & kPrivileged ? kIsPrivileged : 0) |
                  (mode & kHasFpu ? kMayUseFpu : 0) | (is_in_it_block ? kAlways : 0);
    Decoder decoder{};
    decoder.block = &block;
    decoder.pc = pc;
    Cpu* before = Select(model);
    instruction_.is_known = RunDecoder(model, &decoder);
    decoding = nullptr;
    Select(before);
    instruction_.sets_pc = decoder.ending != Decoder::kNone;
    instruction_.is_conditional = decoder.ending == Decoder::kDirectBranch && decoder.is_conditional;
    CollectOperations();
    return instruction_;
}

bool Tlib::RunDecoder(Cpu* model, Decoder* decoder) {
    std::jmp_buf failure;
    if (setjmp(failure)) {
        return false;
    }
    decoding = &failure;
    tcg_->decoder = decoder;
    start_function_(tcg_->context);
    set_up_decoder_(decoder, model);
    decode_(model, decoder);
    if (decoder->ending > Decoder::kDirectBranch) { // SVC, WFI and WFE call their helpers only here
        finish_block_(model, decoder);
    }
    return true;
}

void Tlib::CollectOperations() {
    instruction_.operations.clear();
    const int64_t* arguments = tcg_->arguments;
    for (const Op* op = tcg_->ops; instruction_.is_known && op != *next_op_; op++) {
        const OpShape& shape = shapes_[*op];
        Operation found{
            *op, shape.outputs, shape.inputs, shape.constants, !!(shape.flags & OpShape::kWide), arguments};
        if (*op == kCall) {
            found.outputs = *arguments >> 16;
            found.inputs = *arguments;
            found.arguments++;
        }
        arguments = found.arguments + found.outputs + found.inputs + found.constants;
        instruction_.operations.push_back(found);
    }
}

const uint16_t* Tlib::Generate(const Program& program, std::span<uint8_t> room) {
    start_function_(tcg_->context);
    for (const bool is_wide : program.is_wide) {
        new_temp_[is_wide](false);
    }
    for (int label = 0; label < program.labels; label++) {
        new_label_();
    }
    *next_op_ = std::copy(program.ops.begin(), program.ops.end(), tcg_->ops);
    **next_op_ = kEnd;
    *next_argument_ = std::copy(program.arguments.begin(), program.arguments.end(), tcg_->arguments);
    arguments_end = *next_argument_;
    *writable_code_ = *executable_code_ = room.data();
    *code_bytes_ = room.size();
    generate_(tcg_->context, room.data());
    return tcg_->marks;
}
