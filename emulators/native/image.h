#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <vector>

#include "platforms/native/boundary.h"

// A firmware image that can be mapped many times: the copies share their code, and each has its own globals.
// The system's loader maps a file only once, and its namespaces stop at 16.
class Image {
public:
    explicit Image(const std::string& path);

    // Makes a copy, which takes three of the process's mappings: its code, its globals, and a guard page.
    char* Reserve() const;
    // Gives the copy at `base` the globals of a cold boot.
    const native_node_t* Load(char* base) const;
    bool IsCode(uintptr_t offset) const;
    bool IsData(uint64_t offset, uint64_t count) const;

private:
    struct Fixup {
        uint64_t offset, value;
        bool is_relative;
    };

    template <typename T> const T* At(uint64_t offset) const {
        return reinterpret_cast<const T*>(file_ + offset);
    }
    void Share(const Elf64_Phdr& segment);
    void ReadRelocations(const Elf64_Shdr& section, const Elf64_Shdr* sections);

    int descriptor_;
    const char* file_;
    size_t span_ = 0;
    std::vector<Elf64_Phdr> segments_;
    std::vector<Elf64_Phdr> shared_; // the segments that are only read, joined where the file allows
    std::vector<Fixup> fixups_;
    Elf64_Shdr constructors_{};
};
