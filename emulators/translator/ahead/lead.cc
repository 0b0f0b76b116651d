#include "ahead/lead.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

void Checkpoint::SaveRegisters(Core& core) {
    std::memcpy(registers.data(), &core.cpu(), registers.size());
    reserved = OwnOf(&core.cpu()).reserved;
}

void Checkpoint::LoadRegisters(Core& core) const {
    std::memcpy(&core.cpu(), registers.data(), registers.size());
    OwnOf(&core.cpu()).reserved = reserved;
}

void Lead::Begin(Core& core, uint64_t now_ns, uint64_t sixteenths_ns, uint64_t most) {
    family = &core.translations();
    const Layout& layout = family->knowledge.layout;
    distrusted.clear();
    for (uint32_t offset = 0; offset < layout.flash_bytes; offset += kPageBytes) {
        for (const bool is_privileged : {false, true}) {
            if (family->knowledge.IsDistrusted(layout.flash_start + offset, is_privileged)) {
                distrusted.push_back({layout.flash_start + offset, is_privileged});
            }
        }
    }
    start_ns = now_ns;
    instruction_sixteenths_ns = sixteenths_ns;
    most_instructions = most;
    kept = made = 0;
    is_over = false;
    const uint8_t* ram = OwnOf(&core.cpu()).ram;
    At(0).instructions = 0;
    At(0).SaveRegisters(core);
    At(0).ram.assign(ram, ram + layout.ram_bytes);
}

void Lead::Settle(Core& core, uint64_t instructions) {
    uint64_t number = kept;
    while (number < made && At(number + 1).instructions <= instructions) {
        number++;
    }
    Own& own = OwnOf(&core.cpu());
    if (number > 0) {
        At(number).LoadRegisters(core);
        std::memcpy(own.ram, At(number).ram.data(), At(number).ram.size());
    }
    const int32_t budget = own.budget; // the host has counted them already
    if (!RunAlone(core, instructions - At(number).instructions)) {
        std::fputs("a core and its copy on another thread disagree\n", stderr);
        std::abort();
    }
    own.budget = budget;
}

bool RunAlone(Core& core, uint64_t instructions) {
    constexpr uint64_t kLargestBudget = 16384; // each instruction may be a call, which takes the host's stack
    int32_t& budget = OwnOf(&core.cpu()).budget;
    while (instructions > 0) {
        budget = static_cast<int32_t>(std::min(instructions, kLargestBudget));
        instructions -= budget;
        if (core.Run(0) != Stop::kRan || core.NeedsHost()) {
            return false;
        }
        instructions += budget;
    }
    return true;
}
