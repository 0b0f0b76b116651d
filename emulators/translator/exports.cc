// What emulators/renode/Core/Translator.cs calls. Nothing is ever freed.
#include <algorithm>
#include <list>

#include "running/core.h"

struct Translator {
    Host host;
    Tlib tlib;
    std::list<Translations> all;
};

#define EXPORT extern "C" __attribute__((visibility("default")))

EXPORT Translator* OpenTranslator(const char* tlib_path, const Host* host) {
    return new Translator{*host, Tlib(tlib_path, Core::Hooks()), {}};
}

EXPORT Core* NewCore(Translator* translator, void* handle) {
    return new Core(translator->host, handle);
}

EXPORT Cpu* StateOf(Core* core) {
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

EXPORT Stop RunCore(Core* core, int checks) {
    return core->Run(checks);
}

EXPORT void ForgetPages(Core* core, uint32_t start, uint64_t end) {
    core->memory().ForgetPages(start, end);
}

EXPORT int Distrust(Core* core, uint32_t start, uint64_t end, int is_privileged) {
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
