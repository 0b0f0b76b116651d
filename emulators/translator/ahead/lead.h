#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "running/core.h"

// A core's registers and RAM after some instructions.
struct Checkpoint {
    void SaveRegisters(Core& core);
    void LoadRegisters(Core& core) const;

    uint64_t instructions = 0;
    std::array<uint8_t, offsetof(Cpu, after_registers)> registers;
    uint32_t reserved = 0;
    std::vector<uint8_t> ram;
};

// The future of a core that only computes, worked out on copies while the core itself stands still.
// A worker makes it stretch by stretch. It is over before a stretch that would need anything of the host.
struct Lead {
    struct Page {
        uint32_t address;
        bool is_privileged;
    };

    void Begin(Core& core, uint64_t now_ns, uint64_t sixteenths_ns, uint64_t most);
    // Gives the core the state after that many instructions, which a worker has been through.
    void Settle(Core& core, uint64_t instructions);

    Checkpoint& At(uint64_t number) { return checkpoints[number % checkpoints.size()]; }
    uint64_t Reach() { return At(made).instructions; }
    uint64_t NeededAtNs() { return start_ns + Reach() * instruction_sixteenths_ns / 16; }
    bool HasWork() const { return !is_over && !is_in_work && made + 1 < kept + checkpoints.size(); }

    // These stay as they are.
    const Translations* family = nullptr; // only for its model and layout
    std::vector<Page> distrusted;
    uint64_t start_ns = 0, instruction_sixteenths_ns = 0, most_instructions = 0;

    // These change under the workers' lock. The checkpoints from `kept` to `made` are whole.
    std::array<Checkpoint, 3> checkpoints;
    std::atomic<uint64_t> kept, made;
    std::atomic<bool> is_in_work, is_over;
    bool is_wanted = false;
};

// False if the core has come to something that only its host can do. It is then of no more use.
bool RunAlone(Core& core, uint64_t instructions);
