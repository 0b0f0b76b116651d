#include "running/code.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "running/entry.h"

namespace {

constexpr size_t kHugePageBytes = 2 << 20, kMostBlockBytes = 1 << 16;
constexpr size_t kBlocksEnd = 48 << 20, kReturnCodesEnd = 64 << 20;
constexpr uint8_t kJmp = 0xE9, kCallNear = 0xE8, kPush = 0x68, kMovEax = 0xB8, kJumpBytes = 5;

} // namespace

Code::Cursor& Code::Cursor::Bytes(std::initializer_list<uint8_t> bytes) {
    at = std::ranges::copy(bytes, at).out;
    return *this;
}

Code::Cursor& Code::Cursor::Word(uint32_t word) {
    std::memcpy(at, &word, sizeof word);
    at += sizeof word;
    return *this;
}

Code::Cursor& Code::Cursor::DistanceTo(const uint8_t* target) {
    return Word(target - (at + 4));
}

void Patch::LeadTo(const uint8_t* target) const {
    const int32_t distance = target - jump;
    std::memcpy(jump - sizeof distance, &distance, sizeof distance);
}

Code::Code() {
    void* memory = mmap(nullptr, kReturnCodesEnd + kHugePageBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        std::perror("no memory for translated code");
        std::abort();
    }
    start_ = static_cast<uint8_t*>(memory) + -reinterpret_cast<uintptr_t>(memory) % kHugePageBytes;
    madvise(start_, kBlocksEnd, MADV_HUGEPAGE);
    Clear();
}

void Code::Clear() {
    const auto address = reinterpret_cast<uint64_t>(LeaveCode);
    blocks_.at = start_;
    blocks_.Bytes({0x48, 0xB9})
        .Word(address)
        .Word(address >> 32)
        .Bytes({0xFF, 0xE1}); // mov rcx, ...; jmp rcx
    return_codes_.at = start_ + kBlocksEnd;
    patches_.clear();
}

bool Code::IsFull() const {
    return blocks_.at + kMostBlockBytes > start_ + kBlocksEnd ||
           return_codes_.at + kMostBlockBytes > start_ + kReturnCodesEnd;
}

const uint8_t* Code::Add(Tlib& tlib, const Draft& draft) {
    uint8_t* block = blocks_.at + -reinterpret_cast<uintptr_t>(blocks_.at) % 16;
    const uint16_t* mark = tlib.Generate(draft.program, {block, kMostBlockBytes});
    patches_.resize(draft.exits.size(), {nullptr, nullptr, draft.key, 0});
    for (const int exit : draft.branches) {
        AddReturnCode(exit, block + *mark++);
    }
    blocks_.at = block + *mark;
    AddTail(draft);
    return block;
}

// A call of the emulated core is one of the host too, so that the host's processor predicts its return.
void Code::AddTail(const Draft& draft) {
    const bool is_call = draft.return_exit >= 0;
    const Exit::Kind kind = draft.exits[draft.tail_exit].kind;
    if (is_call) {
        blocks_.Bytes({kPush}).Word(draft.exits[draft.return_exit].pc | 1);
    }
    if (kind == Exit::kLeave) {
        AddReturn(blocks_, draft.tail_exit);
    } else if (kind != Exit::kIndirect) {
        AddJump(is_call ? kCallNear : kJmp, draft.tail_exit);
    } else {
        blocks_.Bytes({0x41, 0x8B, 0x46, offsetof(Cpu, pc)}); // mov eax, [r14 + pc]
        if (is_call) {
            blocks_.Bytes({kCallNear}).Word(kJumpBytes);
        } else { // cmp rax, [rsp + 8]; jne past the next; ret 8
            blocks_.Bytes({0x48, 0x3B, 0x44, 0x24, 8, 0x75, 3, 0xC2, 8, 0});
        }
    }
    if (is_call) {
        AddJump(kJmp, draft.return_exit);
    }
    if (kind == Exit::kIndirect) {
        AddLookUp(draft.tail_exit);
    }
}

void Code::AddJump(uint8_t opcode, int exit) {
    AddReturnCode(exit, blocks_.Bytes({opcode}).Word(0).at);
}

void Code::AddReturnCode(int exit, uint8_t* jump) {
    Patch& patch = patches_[exit];
    patch.jump = jump;
    patch.return_code = return_codes_.at;
    patch.LeadTo(patch.return_code);
    AddReturn(return_codes_, exit);
}

void Code::AddReturn(Cursor& cursor, int exit) {
    cursor.Bytes({kMovEax}).Word(exit).Bytes({kJmp}).DistanceTo(start_);
}

void Code::AddLookUp(int exit) {
    static_assert(sizeof(Jump) == 16);
    blocks_.Bytes({0x89, 0xC1, 0x81, 0xE1}).Word(2 * (kJumps - 1));             // mov ecx, eax; and ecx, ...
    blocks_.Bytes({0x49, 0x8B, 0x56, static_cast<uint8_t>(OWN_OFFSET(jumps))}); // mov rdx, [r14 + jumps]
    blocks_.Bytes({0x3B, 0x04, 0xCA, 0x75, 4}); // cmp eax, [rdx + 8 * rcx]; jne past the next
    blocks_.Bytes({0xFF, 0x64, 0xCA, 8});       // jmp [rdx + 8 * rcx + 8]
    AddReturn(blocks_, exit);
}
