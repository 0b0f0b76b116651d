#include "sync/last_words.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "link.h"

namespace {

constexpr unsigned kLastWordsLimitS = 10; // the crash may have left a lock held

std::function<void()> last_words;
struct sigaction earlier_actions[NSIG];

void SayLastWords() {
    static bool has_begun;
    if (gettid() == getpid() && last_words && !std::exchange(has_begun, true)) {
        alarm(kLastWordsLimitS);
        try {
            last_words();
        } catch (const Link::Closed&) { // nobody listens
        }
    }
}

void OnFatalSignal(int number, siginfo_t* details, void*) {
    SayLastWords();
    sigaction(number, &earlier_actions[number], nullptr);
    if (details->si_code <= 0 || number == SIGTRAP) { // any other comes again by itself
        raise(number);
    }
}

void OnExit(int status, void*) {
    SayLastWords();
    std::fflush(nullptr);
    std::_Exit(status);
}

} // namespace

void CatchDeaths() {
    struct sigaction action{};
    action.sa_sigaction = OnFatalSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
        sigaction(number, &action, &earlier_actions[number]);
    }
    on_exit(OnExit, nullptr);
}

void SetLastWords(std::function<void()> say) {
    last_words = std::move(say);
}
