#include "image.h"

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <system_error>

#include "runtime.h"

namespace {

constexpr uint64_t kPageMask = 4096 - 1;

char* Map(void* address, size_t size, int protection, int flags, int descriptor, uint64_t offset) {
    void* mapped = mmap(address, size, protection, MAP_PRIVATE | flags, descriptor, off_t(offset));
    if (mapped == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot map a native node");
    }
    return static_cast<char*>(mapped);
}

} // namespace

Image::Image(const std::string& path) : descriptor_(open(path.c_str(), O_RDONLY)) {
    file_ = Map(nullptr, size_t(lseek(descriptor_, 0, SEEK_END)), PROT_READ, 0, descriptor_, 0);
    const auto& header = *At<Elf64_Ehdr>(0);
    for (const auto& segment : std::span(At<Elf64_Phdr>(header.e_phoff), header.e_phnum)) {
        if (segment.p_type == PT_TLS) {
            throw std::runtime_error("native nodes cannot have thread-local variables");
        }
        if (segment.p_type == PT_LOAD) {
            segments_.push_back(segment);
            span_ = std::max(span_, segment.p_vaddr + segment.p_memsz);
            if (!(segment.p_flags & PF_W)) {
                Share(segment);
            }
        }
    }
    const auto* sections = At<Elf64_Shdr>(header.e_shoff);
    for (const auto& section : std::span(sections, header.e_shnum)) {
        if (section.sh_type == SHT_RELA) {
            ReadRelocations(section, sections);
        } else if (section.sh_type == SHT_INIT_ARRAY) {
            constructors_ = section;
        }
    }
}

// Linux allows a process 65,530 mappings by default (vm.max_map_count).
void Image::Share(const Elf64_Phdr& segment) {
    Elf64_Phdr* last = shared_.empty() ? nullptr : &shared_.back();
    if (last && last->p_vaddr - last->p_offset == segment.p_vaddr - segment.p_offset) {
        last->p_filesz = segment.p_vaddr + segment.p_filesz - last->p_vaddr;
        last->p_flags |= segment.p_flags;
    } else {
        shared_.push_back(segment);
    }
}

// What the image takes from outside is the host's C library: functions such as memcpy, which keep no state.
void Image::ReadRelocations(const Elf64_Shdr& section, const Elf64_Shdr* sections) {
    const Elf64_Shdr& symbols = sections[section.sh_link];
    for (const auto& entry :
         std::span(At<Elf64_Rela>(section.sh_offset), section.sh_size / sizeof(Elf64_Rela))) {
        const Elf64_Sym& symbol = At<Elf64_Sym>(symbols.sh_offset)[ELF64_R_SYM(entry.r_info)];
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_RELATIVE || symbol.st_shndx != SHN_UNDEF) {
            fixups_.push_back({entry.r_offset, symbol.st_value + uint64_t(entry.r_addend), true});
            continue;
        }
        const char* name = At<char>(sections[symbols.sh_link].sh_offset + symbol.st_name);
        auto address = uint64_t(RuntimeSymbol(name));
        if (!address && ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
            throw std::runtime_error(std::string("the native firmware needs ") + name);
        }
        fixups_.push_back({entry.r_offset, address + uint64_t(entry.r_addend), false});
    }
}

char* Image::Reserve() const {
    char* base = Map(nullptr, span_ + kPageMask + 1, PROT_NONE, MAP_ANONYMOUS, -1, 0);
    for (const auto& part : shared_) {
        uint64_t skew = part.p_vaddr & kPageMask;
        Map(base + part.p_vaddr - skew, part.p_filesz + skew,
            PROT_READ | (part.p_flags & PF_X ? PROT_EXEC : 0), MAP_FIXED, descriptor_, part.p_offset - skew);
    }
    return base;
}

const native_node_t* Image::Load(char* base) const {
    for (const auto& segment : segments_) {
        if (segment.p_flags & PF_W) {
            uint64_t skew = segment.p_vaddr & kPageMask;
            char* start = base + segment.p_vaddr;
            Map(start - skew, segment.p_memsz + skew, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_ANONYMOUS, -1,
                0);
            ASAN_UNPOISON_MEMORY_REGION(start, segment.p_memsz); // of the boot before
            std::memcpy(start, file_ + segment.p_offset, segment.p_filesz);
        }
    }
    for (const Fixup& fixup : fixups_) {
        uint64_t value = fixup.value + (fixup.is_relative ? uint64_t(base) : 0);
        std::memcpy(base + fixup.offset, &value, sizeof value);
    }
    using Constructor = void (*)();
    for (auto constructor : std::span(reinterpret_cast<Constructor*>(base + constructors_.sh_addr),
                                      constructors_.sh_size / sizeof(Constructor))) {
        constructor();
    }
    return reinterpret_cast<decltype(&native_entry)>(base + At<Elf64_Ehdr>(0)->e_entry)();
}

bool Image::IsCode(uintptr_t offset) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
        return segment.p_flags & PF_X && offset - segment.p_vaddr < segment.p_memsz;
    });
}

bool Image::IsData(uint64_t offset, uint64_t count) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
        return segment.p_flags & PF_W && offset >= segment.p_vaddr &&
               offset + count <= segment.p_vaddr + segment.p_memsz;
    });
}
