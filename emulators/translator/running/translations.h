#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "blocks/builder.h"
#include "running/code.h"

// The translations that all cores of one model with one image share.
class Translations {
public:
    static constexpr int kNoExit = -1;

    Translations(Tlib& library, const char* name, const Layout& layout)
        : tlib(library), model_name(name), model(tlib.NewModel(name)), knowledge(layout) {}

    // Null unless the code is trusted. Links the exit that led here, if it can.
    const uint8_t* Find(Key key, int from);

    // For all other code. `bytes` are what the core may run from there on, and are compared each time.
    const uint8_t* FindChecked(Key key, std::span<const uint8_t> bytes);

    const Exit& exit(int number) const { return exits_[number]; }
    const Jump* JumpsOf(uint8_t mode) { return JumpTable(mode).data(); }

    // The exit's instruction must be translated to reach further.
    void Learn(int exit, Reach reach);

    // True if all translations must go. That is put off until `Renew`, as one of them may be running.
    bool Distrust(uint32_t start, uint64_t end, bool is_privileged);

    // True if all translations have gone, and their exits with them.
    bool Renew();

    Tlib& tlib;
    const std::string model_name;
    Cpu* const model;
    Knowledge knowledge;

private:
    struct Block {
        const uint8_t* code;
        int first_linked = kNoExit;
        int entries = 0; // other than by a link
    };
    struct CheckedBlock {
        const uint8_t* code;
        std::vector<uint8_t> bytes;
    };

    Block& BlockOf(Key key);
    const uint8_t* Translate(Key key, const Builder::Fetch& fetch, bool may_change, uint32_t* end = nullptr);
    std::vector<Jump>& JumpTable(uint8_t mode);
    Jump& JumpTo(Key key) { return JumpTable(key.mode)[key.pc / 2 % kJumps]; }

    Code code_;
    std::vector<Exit> exits_;
    std::unordered_map<uint64_t, Block> blocks_;
    std::unordered_map<uint64_t, std::vector<CheckedBlock>> checked_blocks_;
    std::vector<Jump> jumps_[kModes];
    bool is_stale_ = false;
};
