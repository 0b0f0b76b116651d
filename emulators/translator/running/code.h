#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "blocks/draft.h"
#include "tlib/tlib.h"

// Where an exit's jump is in the host's code.
struct Patch {
    uint8_t* jump; // the end of the instruction
    const uint8_t* return_code;
    Key block;
    int next; // another exit that leads to the same block

    void LeadTo(const uint8_t* target) const;
};

// Memory for translations. tlib generates each block's body, and the jumps between blocks are added here.
class Code {
public:
    Code();

    const uint8_t* Add(Tlib& tlib, const Draft& draft);
    bool IsFull() const;
    void Clear();

    Patch& patch(int exit) { return patches_[exit]; }

private:
    class Cursor {
    public:
        Cursor& Bytes(std::initializer_list<uint8_t> bytes);
        Cursor& Word(uint32_t word);
        Cursor& DistanceTo(const uint8_t* target);

        uint8_t* at;
    };

    void AddTail(const Draft& draft);
    void AddReturnCode(int exit, uint8_t* jump);
    void AddJump(uint8_t opcode, int exit);
    void AddReturn(Cursor& cursor, int exit);
    void AddLookUp(int exit);

    uint8_t* start_;
    Cursor blocks_, return_codes_; // the second for exits until they are linked
    std::vector<Patch> patches_;
};
