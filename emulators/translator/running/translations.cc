#include "running/translations.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace {

constexpr int kEntriesForBlock = 32; // a place where cores often go on, such as a handler, is worth a block
constexpr size_t kMostVariants = 16;

// An address that does not belong in that place of the table.
Jump NoJump(uint32_t pc) {
    return {pc + 2, nullptr};
}

void ClearJumps(std::vector<Jump>& jumps) {
    for (size_t place = 0; place < jumps.size(); place++) {
        jumps[place] = NoJump(2 * place);
    }
}

} // namespace

std::vector<Jump>& Translations::JumpTable(uint8_t mode) {
    if (jumps_[mode].empty()) {
        jumps_[mode].resize(kJumps);
        ClearJumps(jumps_[mode]);
    }
    return jumps_[mode];
}

const uint8_t* Translations::Find(Key key, int from) {
    Jump& jump = JumpTo(key);
    if (from == kNoExit && key.if_then == 0 && jump.address == (key.pc | 1)) {
        return jump.code;
    }
    if (!knowledge.TrustedInstruction(key.pc, key.mode & kPrivileged)) {
        return nullptr;
    }
    // Blocks begin only where branches lead, or a budget's end would in time make one for every instruction.
    const Exit::Kind kind = from == kNoExit ? Exit::kLeave : exits_[from].kind;
    const Key step{key.pc, key.if_then, key.mode, true};
    if (kind == Exit::kOverdrawn ||
        (kind != Exit::kBranch && kind != Exit::kIndirect && !blocks_.contains(key.Number()) &&
         (kind == Exit::kNext || ++BlockOf(step).entries < kEntriesForBlock))) {
        key = step;
    }
    Block& block = BlockOf(key);
    if (kind <= Exit::kOverdrawn) {
        code_.patch(from).LeadTo(block.code);
        code_.patch(from).next = std::exchange(block.first_linked, from);
    }
    if (!key.is_step && key.if_then == 0) {
        jump = {key.pc | 1, block.code};
    }
    return block.code;
}

Translations::Block& Translations::BlockOf(Key key) {
    const auto [place, is_new] = blocks_.try_emplace(key.Number());
    if (is_new) {
        const auto fetch = [&](uint32_t at) {
            return knowledge.TrustedInstruction(at, key.mode & kPrivileged);
        };
        place->second.code = Translate(key, fetch, false);
    }
    return place->second;
}

const uint8_t* Translations::FindChecked(Key key, std::span<const uint8_t> bytes) {
    auto& variants = checked_blocks_[key.Number()];
    for (const CheckedBlock& block : variants) {
        if (block.bytes.size() <= bytes.size() &&
            std::equal(block.bytes.begin(), block.bytes.end(), bytes.begin())) {
            return block.code;
        }
    }
    const auto fetch = [&](uint32_t at) {
        const auto rest = bytes.subspan(at - key.pc);
        uint32_t code = 0;
        std::memcpy(&code, rest.data(), std::min(rest.size(), sizeof code));
        return rest.size() >= InstructionBytes(code) ? std::optional(code) : std::nullopt;
    };
    uint32_t end;
    const uint8_t* code = Translate(key, fetch, true, &end);
    if (variants.size() == kMostVariants) {
        variants.erase(variants.begin());
    }
    variants.push_back({code, {bytes.begin(), bytes.begin() + (end - key.pc)}});
    return code;
}

const uint8_t* Translations::Translate(Key key, const Builder::Fetch& fetch, bool may_change, uint32_t* end) {
    Draft draft(key, exits_);
    Builder(tlib, model, knowledge, draft).Build(fetch, may_change);
    if (end) {
        *end = draft.pc;
    }
    return code_.Add(tlib, draft);
}

void Translations::Learn(int exit, Reach reach) {
    const Key key = code_.patch(exit).block;
    knowledge.Learn(exits_[exit].pc, reach);
    checked_blocks_.erase(key.Number());
    if (const auto block = blocks_.extract(key.Number())) {
        for (int linked = block.mapped().first_linked; linked != kNoExit; linked = code_.patch(linked).next) {
            code_.patch(linked).LeadTo(code_.patch(linked).return_code);
        }
        JumpTo(key) = NoJump(key.pc);
    }
}

bool Translations::Distrust(uint32_t start, uint64_t end, bool is_privileged) {
    return is_stale_ |= knowledge.Distrust(start, end, is_privileged);
}

bool Translations::Renew() {
    if (!is_stale_ && !code_.IsFull()) {
        return false;
    }
    is_stale_ = false;
    code_.Clear();
    exits_.clear();
    blocks_.clear();
    checked_blocks_.clear();
    std::ranges::for_each(jumps_, ClearJumps);
    return true;
}
