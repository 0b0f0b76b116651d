#include "running/code.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "running/entry.h"

namespace {

constexpr size_t kHotBytes = 48 << 20, kColdBytes = 16 << 20, kMostBlockBytes = 1 << 16;
constexpr uint8_t kJmp = 0xE9, kCallNear = 0xE8, kPush = 0x68, kMovEax = 0xB8;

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

Code::Code() {
    void* memory = mmap(nullptr, kHotBytes + kColdBytes, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        std::perror("no memory for translated code");
        std::abort();
    }
    start_ = static_cast<uint8_t*>(memory);
    Clear();
}

void Code::Clear() {
    hot_.at = start_;
    leave_ = cold_.at = start_ + kHotBytes;
    const auto address = reinterpret_cast<uint64_t>(LeaveCode);
    cold_.Bytes({0x48, 0xB9}).Word(address).Word(address >> 32).Bytes({0xFF, 0xE1}); // mov rcx, ...; jmp rcx
}

bool Code::IsFull() const {
    return hot_.at + kMostBlockBytes > start_ + kHotBytes ||
           cold_.at + kMostBlockBytes > start_ + kHotBytes + kColdBytes;
}

void Code::Link(const Exit& exit, const uint8_t* target) {
    Cursor{exit.jump - 4}.DistanceTo(target);
}

const uint8_t* Code::Add(Tlib& tlib, const Draft& draft) {
    uint8_t* block = hot_.at + -reinterpret_cast<uintptr_t>(hot_.at) % 16;
    const uint16_t* mark = tlib.Generate(draft.program, {block, kMostBlockBytes});
    for (const int exit : draft.branches) {
        AddReturnCode(draft.exits[exit], exit, block + *mark++);
    }
    hot_.at = block + *mark;
    AddTail(draft);
    return block;
}

// A call of the emulated core is one of the host too, so that the host's processor predicts its return.
void Code::AddTail(const Draft& draft) {
    using Tail = Draft::Tail;
    const bool is_call = draft.return_exit >= 0;
    if (is_call) {
        hot_.Bytes({kPush}).Word(draft.exits[draft.return_exit].pc | 1);
    }
    if (draft.tail == Tail::kJump || draft.tail == Tail::kCall) {
        hot_.Bytes({is_call ? kCallNear : kJmp}).Word(0);
        AddReturnCode(draft.exits[draft.tail_exit], draft.tail_exit, hot_.at);
    } else {
        hot_.Bytes({0x41, 0x8B, 0x46, offsetof(Cpu, pc)}); // mov eax, [r14 + pc]
        const uint8_t* look_up = AddLookUp(draft.tail_exit);
        if (is_call) {
            hot_.Bytes({kCallNear}).DistanceTo(look_up);
        } else {
            hot_.Bytes({0x48, 0x3B, 0x44, 0x24, 8});      // cmp rax, [rsp + 8]
            hot_.Bytes({0x0F, 0x85}).DistanceTo(look_up); // jne
            hot_.Bytes({0xC2, 8, 0});                     // ret 8
        }
    }
    if (is_call) {
        hot_.Bytes({kJmp}).Word(0);
        AddReturnCode(draft.exits[draft.return_exit], draft.return_exit, hot_.at);
    }
}

void Code::AddReturnCode(Exit& exit, int number, uint8_t* jump) {
    exit.jump = jump;
    exit.return_code = cold_.at;
    cold_.Bytes({kMovEax}).Word(number).Bytes({kJmp}).DistanceTo(leave_);
    Link(exit, exit.return_code);
}

uint8_t* Code::AddLookUp(int exit) {
    static_assert(sizeof(Jump) == 16);
    uint8_t* start = cold_.at;
    cold_.Bytes({0x89, 0xC1, 0x81, 0xE1}).Word(2 * (kJumps - 1));             // mov ecx, eax; and ecx, ...
    cold_.Bytes({0x49, 0x8B, 0x56, static_cast<uint8_t>(OWN_OFFSET(jumps))}); // mov rdx, [r14 + jumps]
    cold_.Bytes({0x3B, 0x04, 0xCA, 0x75, 4}); // cmp eax, [rdx + 8 * rcx]; jne past the next
    cold_.Bytes({0xFF, 0x64, 0xCA, 8});       // jmp [rdx + 8 * rcx + 8]
    cold_.Bytes({kMovEax}).Word(exit).Bytes({kJmp}).DistanceTo(leave_);
    return start;
}
