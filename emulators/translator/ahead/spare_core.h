#pragma once

#include <map>
#include <memory>

#include "ahead/lead.h"

// A worker's core. It has a copy of tlib and translations of its own, and reaches only a checkpoint's RAM and
// the flash that all cores of the image agree on.
class SpareCore {
public:
    // None if the system refuses another copy of tlib.
    static std::unique_ptr<SpareCore> Make(const std::string& tlib_path);

    // Makes the checkpoint behind that one. False if the stretch does more than compute.
    bool Extend(Lead& lead, uint64_t number);

private:
    explicit SpareCore(const char* own_tlib_path);

    bool Admit(uint32_t address, Rights wanted, bool is_privileged, Admission& page);

    static const Host kHost;

    Tlib tlib_;
    std::map<const Translations*, Translations> translations_; // by the lead's family
    Core core_{kHost, this};
    bool has_asked_host_ = false;
};
