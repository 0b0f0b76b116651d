#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "blocks/draft.h"
#include "tlib/tlib.h"

// Memory for translations. tlib generates each block's body, and the jumps between blocks are added here.
class Code {
public:
    Code();

    const uint8_t* Add(Tlib& tlib, const Draft& draft);
    bool IsFull() const;
    void Clear();

    static void Link(const Exit& exit, const uint8_t* target);

private:
    class Cursor {
    public:
        Cursor& Bytes(std::initializer_list<uint8_t> bytes);
        Cursor& Word(uint32_t word);
        Cursor& DistanceTo(const uint8_t* target);

        uint8_t* at;
    };

    void AddTail(const Draft& draft);
    void AddReturnCode(Exit& exit, int number, uint8_t* jump);
    uint8_t* AddLookUp(int exit);

    uint8_t* start_;
    Cursor hot_, cold_; // the second for what runs seldom
    uint8_t* leave_;
};
