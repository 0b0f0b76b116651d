#pragma once

#include <cstdint>

#include "running/memory.h"
#include "running/translations.h"

// These two are as in emulators/renode/Core/Translator.cs.
enum class Stop { kRan, kRefused, kUnaligned, kZeroDivisor, kUnknownInstruction };
enum Settings { kChecksMpu = 1, kChecksAlignment = 2, kKeepsMemory = 4, kChecksDivisors = 8 };

// Runs one core from translation to translation.
class Core {
public:
    Core(const Host& host, void* handle);

    // For tlib, whose calls do not say which core they are about.
    static Tlib::Hooks Hooks();

    void Join(Translations& translations, uint8_t* ram);
    void Reset();

    // Until its budget is spent, or there is something for the host to do.
    Stop Run(int settings);

    // Between runs: whether the next step is a trap, a sleep or a return from an exception.
    bool NeedsHost() const;

    uint64_t Access(uint32_t address, uint64_t value, int shape);

    Cpu& cpu() { return state_.cpu; }
    Memory& memory() { return memory_; }
    Translations& translations() { return *translations_; }

private:
    Stop RunBlocks();
    uint8_t ModeNow() const;
    const uint8_t* FindChecked(Key key);
    uint32_t AccessPart(const Exit& site, uint32_t address, uint32_t bytes, bool is_store, uint32_t value);
    [[noreturn]] void Abandon(Stop stop);

    State& state_;
    const Host& host_;
    void* handle_;
    Memory memory_;
    Translations* translations_ = nullptr;
    int settings_ = 0;
    Stop abandoned_for_ = Stop::kRan;
    bool is_in_code_ = false;
};
