// Usage: air CONTROLLER_SOCKET WHEREABOUTS_FILE [--host LIBRARY [ARGUMENT]...]...
// The first two are descriptors.
#include <sys/prctl.h>

#include <csignal>
#include <iostream>

#include "sync/air.h"
#include "sync/last_words.h"

namespace {

std::vector<HostLibrary> LoadHosts(std::span<char*> words) {
    std::vector<char**> starts;
    for (char*& word : words) {
        if (word == std::string_view("--host")) {
            word = nullptr; // it ends the arguments of the one before
            starts.push_back(&word + 1);
        }
    }
    return {starts.begin(), starts.end()};
}

[[noreturn]] void EndWithReason() {
    try {
        if (auto thrown = std::current_exception()) {
            std::rethrow_exception(thrown);
        }
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        std::_Exit(1);
    } catch (...) {
    }
    std::abort();
}

} // namespace

int main(int count, char** arguments) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::set_terminate(EndWithReason);
    CatchDeaths();
    // None is on the stack, which a native node's firmware shares and may smash.
    static auto libraries = LoadHosts({arguments, size_t(count)});
    static Whereabouts whereabouts(std::stoi(arguments[2]));
    (new Air(std::stoi(arguments[1]), whereabouts, libraries))->Run();
}
