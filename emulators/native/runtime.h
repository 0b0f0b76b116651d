#pragma once

#include <dlfcn.h>

// Looks only in the host and in what it needs itself: the C and C++ libraries, and the sanitizers' if they
// are on. The process also holds the air and ns-3, to which firmware must never be bound.
inline void* RuntimeSymbol(const char* name) {
    static void* const host = [] {
        Dl_info own;
        dladdr(reinterpret_cast<void*>(&RuntimeSymbol), &own);
        return dlopen(own.dli_fname, RTLD_NOW | RTLD_NOLOAD);
    }();
    return host ? dlsym(host, name) : nullptr;
}
