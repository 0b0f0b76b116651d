#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

// How an instruction's accesses are translated. Each way is slower than the one before, and reaches more.
enum class Reach : uint8_t { kRam, kMemory, kBus };

// The memories of a chip. `flash` is the image as programmed, and never changes.
struct Layout {
    const uint8_t* flash;
    uint32_t flash_start, flash_bytes, ram_start, ram_bytes;

    bool operator==(const Layout&) const = default;
};

// What translations may take for granted of all the cores that share them. Only speed depends on it.
class Knowledge {
public:
    explicit Knowledge(const Layout& memories);

    // A page is trusted while each of those cores has the image's bytes in it, and may read and run them.
    std::optional<uint32_t> TrustedBytes(uint32_t address, uint32_t count, bool is_privileged);
    std::optional<uint32_t> TrustedInstruction(uint32_t address, bool is_privileged);

    // True if translations have relied on a page of that range.
    bool Distrust(uint32_t start, uint64_t end, bool is_privileged);
    bool IsDistrusted(uint32_t flash_address, bool is_privileged) const;

    Reach ReachOf(uint32_t pc) const;
    void Learn(uint32_t pc, Reach reach);

    const Layout layout;

private:
    enum class Page : uint8_t { kTrusted, kReliedOn, kDistrusted };

    std::vector<Page> pages_[2];
    std::unordered_map<uint32_t, Reach> reaches_;
};

// ARMv7-M Architecture Reference Manual, A5.1.
inline uint32_t InstructionBytes(uint32_t code) {
    return (code & 0xFFFF) >= 0xE800 ? 4 : 2;
}
