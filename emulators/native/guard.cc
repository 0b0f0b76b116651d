#include "guard.h"

#include <pthread.h>
#include <sys/time.h>
#include <ucontext.h>

#include <csignal>
#include <ctime>

namespace guard {
namespace {

constexpr timeval kTick{0, 250'000};

pthread_t guarded_thread;
struct sigaction earlier_actions[NSIG];

// With the two innermost places in the firmware's own code: the counter, then what looks like return
// addresses.
[[noreturn, gnu::no_sanitize_address]] void FailAt(void* context, wire::FaultCause cause, int detail) {
    const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
    const auto* word = reinterpret_cast<const uintptr_t*>(registers[REG_RSP]);
    const auto* top = static_cast<const uintptr_t*>(stack_top);
    constexpr ptrdiff_t kSaneDepthWords = 1 << 16; // deeper is an overflow, whose end cannot be read
    uint32_t places[2] = {};
    size_t found = 0;
    for (auto address = uintptr_t(registers[REG_RIP]);; address = *word++) {
        if (event.subject->image.IsCode(address - uintptr_t(event.subject->base))) {
            places[found++] = uint32_t(address - uintptr_t(event.subject->base));
        }
        if (found == 2 || word >= top || top - word >= kSaneDepthWords) {
            Fail({cause, uint32_t(detail), places[0], places[1]});
        }
    }
}

// It goes by the thread's own CPU time, so neither a loaded machine nor another thread can set it off.
void OnTick(int, siginfo_t*, void* context) {
    if (!event.subject || !pthread_equal(pthread_self(), guarded_thread)) {
        return;
    }
    timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    uint64_t spent_ns = uint64_t(spent.tv_sec) * 1'000'000'000 + uint64_t(spent.tv_nsec);
    event.first_tick_ns = event.first_tick_ns ? event.first_tick_ns : spent_ns;
    if (spent_ns - event.first_tick_ns >= event.subject->busy_limit_ns) {
        FailAt(context, wire::FaultCause::Spinning, 0);
    }
}

void OnCrash(int number, siginfo_t* details, void* context) {
    if (event.subject && pthread_equal(pthread_self(), guarded_thread)) {
        FailAt(context, wire::FaultCause::Signal, number);
    }
    const struct sigaction& earlier = earlier_actions[number];
    if (earlier.sa_flags & SA_SIGINFO) { // such as .NET's, which makes an exception of it
        earlier.sa_sigaction(number, details, context);
    } else {
        sigaction(number, &earlier, nullptr);
        raise(number);
    }
}

} // namespace

void Install() {
    guarded_thread = pthread_self();
    static char signal_stack[1 << 18]; // the ordinary one may be what overflowed
    stack_t stack{signal_stack, 0, sizeof signal_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
    action.sa_sigaction = OnCrash;
    for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
        sigaction(number, &action, &earlier_actions[number]);
    }
    action.sa_sigaction = OnTick;
    sigaction(SIGVTALRM, &action, nullptr);
    itimerval ticks{kTick, kTick};
    setitimer(ITIMER_VIRTUAL, &ticks, nullptr);
}

} // namespace guard
