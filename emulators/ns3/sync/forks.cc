#include "sync/forks.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

namespace forks {
namespace {

using namespace std::chrono_literals;

const pid_t kFirstPid = getpid();

struct Files {
    int socket, output, capture, whereabouts;
    int lifeline; // a pipe, by which the kernel kills the copy once the controller has gone
};

Files ReceiveFiles(int socket) {
    char byte;
    iovec data{&byte, 1};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(Files))];
    msghdr message{nullptr, 0, &data, 1, control, sizeof control, 0};
    ssize_t count = TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0));
    if (count <= 0) {
        throw Link::Closed{};
    }
    const cmsghdr* rights = CMSG_FIRSTHDR(&message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS || rights->cmsg_len != CMSG_LEN(sizeof(Files))) {
        throw std::runtime_error("a fork comes without its files");
    }
    Files files;
    std::memcpy(&files, CMSG_DATA(rights), sizeof files);
    return files;
}

// A copy has only the thread that made it. It can do without these, if they sleep while it is made:
// - .NET's finaliser only frees things, and nothing waits for it;
// - its synchronisation manager only waits for other processes;
// - Renode's host starts new workers in a copy.
// .NET's compiler is not among them, since the runtime would go on giving it work. It ends when it has none,
// and the runtime then starts another when it needs one.
constexpr std::array kSpareThreads{".NET Finalizer", ".NET SynchManag", "node worker"};
constexpr auto kCompilerThread = ".NET Tiered Com";
constexpr auto kLongestFinishing = 5000ms, kLongestStirring = 100ms;

struct OtherThreads {
    bool are_spare = true, are_finishing = false; // work that is known to end
    std::string switches;                         // how often each has had a core

    bool operator==(const OtherThreads&) const = default;
};

OtherThreads LookAtThreads() {
    OtherThreads threads;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        if (task.path().filename() == std::to_string(gettid())) {
            continue;
        }
        std::ifstream status(task.path() / "status");
        std::string name, state;
        for (std::string key, value; getline(status, key, '\t') && getline(status, value);) {
            name = key == "Name:" ? value : name;
            state = key == "State:" ? value : state;
            threads.switches += key.ends_with("ctxt_switches:") ? value + ' ' : "";
        }
        bool is_spare = std::ranges::count(kSpareThreads, name), is_asleep = state.starts_with('S');
        threads.are_finishing |= name == kCompilerThread || (is_spare && !is_asleep);
        threads.are_spare &= is_spare && is_asleep;
    }
    return threads;
}

// Once they have all slept through a pause, none is on its way to a lock or holds one.
std::optional<OtherThreads> AwaitQuiet() {
    auto began = std::chrono::steady_clock::now(), worked = began;
    for (OtherThreads earlier;; std::this_thread::sleep_for(2ms)) {
        OtherThreads threads = LookAtThreads();
        if (threads.are_spare && threads == earlier) {
            return threads;
        }
        auto now = std::chrono::steady_clock::now();
        worked = threads.are_finishing ? now : worked;
        if (now - began > kLongestFinishing || now - worked > kLongestStirring) {
            return std::nullopt;
        }
        earlier = threads;
    }
}

// Through any other than the page of the whereabouts, the copies would write into one another.
int CountSharedMappings() {
    std::ifstream maps("/proc/self/maps");
    int count = 0;
    for (std::string range, rights, rest; maps >> range >> rights && getline(maps, rest);) {
        count += rights[1] == 'w' && rights[3] == 's';
    }
    return count;
}

// Not fork(), which hands the other threads' stacks out again, while .NET's collector still reads them.
// This way the copy is also the controller's own child, and outlives this process.
pid_t CloneProcess() {
    pid_t* thread_id = nullptr; // where the C library keeps it
    if (prctl(PR_GET_TID_ADDRESS, &thread_id) != 0 || !thread_id || *thread_id != gettid()) {
        return -1;
    }
    constexpr long kFlags = CLONE_PARENT | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | SIGCHLD;
    return pid_t(syscall(SYS_clone, kFlags, nullptr, nullptr, thread_id, nullptr));
}

} // namespace
} // namespace forks

// In place of the C library's. .NET keeps the pid that it began with, asks for that process's cores whenever
// it starts a thread, and gives up if there is none.
extern "C" int sched_getaffinity(pid_t pid, size_t size, cpu_set_t* cores) noexcept {
    std::memset(cores, 0, size);
    return syscall(SYS_sched_getaffinity, pid == forks::kFirstPid ? getpid() : pid, size, cores) < 0 ? -1 : 0;
}

void Forks::Serve(Link& controller, int capture) {
    controller.Send(0, 0, wire::Fork{});
    controller.Flush();
    forks::Files files = forks::ReceiveFiles(controller_socket_);
    itimerval watchdog; // the native host's, which a copy does not inherit
    getitimer(ITIMER_VIRTUAL, &watchdog);

    auto threads = forks::AwaitQuiet();
    pid_t pid = threads && forks::CountSharedMappings() == 1 ? forks::CloneProcess() : -1;
    if (pid == 0) {
        setitimer(ITIMER_VIRTUAL, &watchdog, nullptr);
        for (int number : {SIGINT, SIGQUIT, SIGTERM}) {
            signal(number, SIG_DFL); // .NET would pass them on to its first pid
        }
        dup2(files.socket, controller_socket_);
        dup2(files.output, STDOUT_FILENO);
        dup2(files.output, STDERR_FILENO);
        dup2(files.capture, capture);
        whereabouts_.MapTo(files.whereabouts);
        std::swap(lifeline_, files.lifeline);
    } else {
        bool is_sound = pid > 0 && forks::LookAtThreads() == threads;
        controller.Send(0, 0, wire::Forked{uint32_t(std::max(pid, 0)), is_sound});
    }
    for (int spent : {files.socket, files.output, files.capture, files.whereabouts, files.lifeline}) {
        close(spent);
    }
}
