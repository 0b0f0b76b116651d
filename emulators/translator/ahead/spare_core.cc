#include "ahead/spare_core.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>

// Whatever is not memory is refused before it could reach the bus.
const Host SpareCore::kHost{
    .read = [](void* self,
               uint32_t) { return OwnOf(&static_cast<SpareCore*>(self)->core_.cpu()).is_refused = 1; },
    .write = [](void* self, uint32_t, uint32_t,
                uint32_t) { OwnOf(&static_cast<SpareCore*>(self)->core_.cpu()).is_refused = 1; },
    .admit =
        [](void* self, uint32_t address, uint32_t, Rights wanted, int is_privileged, Admission* page) {
            return +static_cast<SpareCore*>(self)->Admit(address, wanted, is_privileged, *page);
        },
    .set_base_priority = [](void* self, int) { static_cast<SpareCore*>(self)->has_asked_host_ = true; },
};

// The system's loader gives the same library again for a file or a name that it knows, so both are new.
std::unique_ptr<SpareCore> SpareCore::Make(const std::string& tlib_path) {
    static std::atomic<size_t> copies;
    const int original = open(tlib_path.c_str(), O_RDONLY | O_CLOEXEC),
              copy = memfd_create("tlib", MFD_CLOEXEC);
    while (sendfile(copy, original, nullptr, 1 << 30) > 0) {
    }
    const std::string name = "/proc/self/fd" + std::string(++copies, '/') + std::to_string(copy);
    std::unique_ptr<SpareCore> spare(dlopen(name.c_str(), RTLD_NOW) ? new SpareCore(name.c_str()) : nullptr);
    close(original);
    close(copy);
    return spare;
}

SpareCore::SpareCore(const char* own_tlib_path) : tlib_(own_tlib_path, Core::Hooks()) {
    OwnOf(&core_.cpu()).first_bus_address = UINT32_MAX;
}

bool SpareCore::Extend(Lead& lead, uint64_t number) {
    // The core's own thread waits for the first, and runs the last once more. Each costs a copy of the RAM.
    constexpr uint64_t kShortestStretch = 1 << 16, kLongestStretch = 1 << 20;
    const Checkpoint& from = lead.At(number);
    Checkpoint& to = lead.At(number + 1);
    const uint64_t stretch = std::min(std::clamp(from.instructions / 2, kShortestStretch, kLongestStretch),
                                      lead.most_instructions - from.instructions);
    if (stretch == 0) {
        return false;
    }
    const Translations& family = *lead.family;
    Translations& own =
        translations_.try_emplace(&family, tlib_, family.model_name.c_str(), family.knowledge.layout)
            .first->second;
    for (const auto& [address, is_privileged] : lead.distrusted) {
        own.Distrust(address, uint64_t{address} + 1, is_privileged);
    }
    to.ram = from.ram;
    core_.Join(own, to.ram.data());
    core_.Reset();
    from.LoadRegisters(core_);
    has_asked_host_ = false;
    const bool has_only_computed = RunAlone(core_, stretch) && !has_asked_host_;
    to.SaveRegisters(core_);
    to.instructions = from.instructions + stretch;
    return has_only_computed;
}

bool SpareCore::Admit(uint32_t address, Rights wanted, bool is_privileged, Admission& page) {
    Knowledge& knowledge = core_.translations().knowledge;
    const Layout& layout = knowledge.layout;
    const uint32_t start = address & -kPageBytes;
    if (uint64_t{start - layout.ram_start} + kPageBytes <= layout.ram_bytes) {
        page = {OwnOf(&core_.cpu()).ram + (start - layout.ram_start), kRead | kWrite, true};
    } else if (knowledge.TrustedBytes(start, 1, is_privileged)) {
        page = {const_cast<uint8_t*>(layout.flash) + (start - layout.flash_start), kRead | kExecute, false};
    } else {
        page = {};
    }
    has_asked_host_ |= !(page.lasting_rights & wanted);
    return !has_asked_host_;
}
