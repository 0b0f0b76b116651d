#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>

#include "tlib/program.h"
#include "tlib/state.h"

// What a function that tlib's translations call means to us.
enum class Helper {
    kOther, // it leaves registers and flags alone
    kNeedsState,
    kTrap,
    kAwaitInterrupt,
    kAwaitEvent,
    kIdle, // only for several cores
    kAdd,
    kSubtract,
    kAddWithCarry,
    kSubtractWithCarry,
    kDivide,
    kExchange,
    kReadSpecial,
    kWriteSpecial,
    kSendEvent,
    kReserve,
    kCheckReservation,
    kCancelReservation
};

// Renode's translation library: its decoder of Thumb-2, its helpers, and its generator of x86-64 code. It has
// global variables, so one thread at a time may use it. All here depends on the build in Renode 1.16.1.
class Tlib {
public:
    // What translated code and the helpers call.
    struct Hooks {
        void* accesses[8]; // past the TLB: loads, then stores, of 1, 2, 4 and 8 bytes
        void (*store_word)(uint64_t address, uint64_t value);
        void (*set_base_priority)(int value);
        void (*give_up)(); // does not return
    };

    Tlib(const char* path, const Hooks& hooks);

    // A core just after its reset. It serves for decoding, and never runs.
    Cpu* NewModel(const char* name);

    // Makes it the core that the helpers work on, and gives the one before.
    Cpu* Select(Cpu* cpu) {
        Cpu* before = *cpu_;
        *cpu_ = *env_ = cpu;
        return before;
    }

    // Valid until the next call of either. An instruction of an IT block comes without its condition.
    const Instruction& Decode(Cpu* model, uint32_t pc, uint32_t code, uint8_t mode, bool is_in_it_block);

    // Gives the offset in the code of each mark but the first, and then that of the end.
    const uint16_t* Generate(const Program& program, std::span<uint8_t> room);

    Helper HelperAt(int64_t address) const;
    int OffsetOfGlobal(int temp) const;
    const void* SlowAccessOf(uint32_t bytes, bool is_store) const;

    uint32_t (*get_fpscr)(Cpu*);
    void (*set_fpscr)(Cpu*, uint32_t);

private:
    struct Tcg;
    struct OpShape;
    struct Decoder;

    template <typename T> T Symbol(const char* name) const;
    void Attach(const Hooks& hooks);
    void Redirect(const char* name, void* replacement);
    void PrepareGenerator(const Hooks& hooks);
    void NameHelpers();
    bool RunDecoder(Cpu* model, Decoder* decoder);
    void CollectOperations();

    void* library_;
    Cpu **cpu_, **env_;
    Tcg* tcg_;
    OpShape* shapes_;
    Op** next_op_;
    int64_t** next_argument_;
    uint8_t **writable_code_, **executable_code_;
    uint64_t* code_bytes_;
    void (*start_function_)(void* context);
    void (*set_up_decoder_)(Decoder*, Cpu*);
    int (*decode_)(Cpu*, Decoder*);
    int (*finish_block_)(Cpu*, Decoder*);
    int (*new_temp_[2])(int is_local);
    int (*new_label_)();
    int (*generate_)(void* context, uint8_t* code);
    std::unordered_map<int64_t, Helper> helpers_;
    Instruction instruction_;
};
