// What emulators/renode/Core/Translator.cs calls. Only an `Ahead` is ever freed.
#include <algorithm>
#include <list>

#include "ahead/workers.h"
#include "running/core.h"

struct Translator {
    Host host;
    Tlib tlib;
    std::list<Translations> all;
    std::string tlib_path;
    Workers* workers = nullptr;
};

struct Ahead {
    Workers& workers;
    Lead& lead;
    Core& core;
};

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Translator* OpenTranslator(const char* tlib_path, const Host* host) {
    return new Translator{*host, Tlib(tlib_path, Core::Hooks()), {}, tlib_path};
}

EXPORT Core* NewCore(Translator* translator, void* handle) {
    return new Core(translator->host, handle);
}

EXPORT Cpu* CpuOfCore(Core* core) {
    return &core->cpu();
}

EXPORT void JoinCores(Translator* translator, Core* core, const char* model, const Layout* layout,
                      uint8_t* ram) {
    auto& all = translator->all;
    const auto found = std::ranges::find_if(all, [&](const Translations& translations) {
        return translations.model_name == model && translations.knowledge.layout == *layout;
    });
    core->Join(found != all.end() ? *found : all.emplace_back(translator->tlib, model, *layout), ram);
}

EXPORT void ResetCore(Core* core) {
    core->Reset();
}

EXPORT Stop RunCore(Core* core, int settings) {
    return core->Run(settings);
}

EXPORT void ForgetRights(Core* core, uint32_t start, uint64_t end) {
    core->memory().ForgetPages(start, end);
}

EXPORT int DistrustFlash(Core* core, uint32_t start, uint64_t end, int is_privileged) {
    return core->translations().Distrust(start, end, is_privileged);
}

EXPORT void KeepMemory(Core* core) {
    core->memory().Keep();
}

EXPORT int IsMemoryAsKept(Core* core) {
    return core->memory().IsAsKept();
}

EXPORT uint32_t GetFpscr(Core* core) {
    return core->translations().tlib.get_fpscr(&core->cpu());
}

EXPORT void SetFpscr(Core* core, uint32_t value) {
    core->translations().tlib.set_fpscr(&core->cpu(), value);
}

EXPORT Ahead* BeginLead(Translator* translator, Core* core, int cores, uint64_t now_ns,
                        uint64_t instruction_sixteenths_ns, uint64_t most_instructions) {
    Workers*& workers = translator->workers;
    if (!workers || !workers->AreHere()) {
        workers = new Workers(translator->tlib_path, cores);
    }
    Lead* lead = workers->Begin(*core, now_ns, instruction_sixteenths_ns, most_instructions);
    return lead ? new Ahead{*workers, *lead, *core} : nullptr;
}

EXPORT int LeadCovers(Ahead* ahead, uint64_t passed, uint64_t wanted) {
    return ahead->workers.Covers(ahead->lead, passed, wanted);
}

EXPORT void EndLead(Ahead* ahead, uint64_t passed) {
    ahead->workers.End(ahead->lead, ahead->core, passed);
    delete ahead;
}
