#pragma once

#include <sched.h>

#include <chrono>
#include <vector>

// Keeps the air and its hosts on one core. They only ever take turns, and waking another core for each turn
// costs several times as much as the turn's own work.
class SharedCore {
public:
    SharedCore() { sched_getaffinity(0, sizeof allowed_, &allowed_); }

    void AddThread(pid_t thread) { threads_.push_back(thread); }

    // Before a wait. Now and then it lets the kernel choose anew, so that runs spread over the cores.
    void Release() {
        if (Clock::now() - gathered_ > std::chrono::milliseconds(100)) {
            sched_setaffinity(0, sizeof allowed_, &allowed_);
            is_released_ = true;
        }
    }

    // After a wait. Where the system refuses, the run is only slower.
    void Gather() {
        if (int core = sched_getcpu(); is_released_ && core >= 0) {
            cpu_set_t here{};
            CPU_SET(core, &here);
            for (pid_t thread : threads_) {
                sched_setaffinity(thread, sizeof here, &here);
            }
            gathered_ = Clock::now();
            is_released_ = false;
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    cpu_set_t allowed_{};
    std::vector<pid_t> threads_{0};
    Clock::time_point gathered_;
    bool is_released_ = true;
};
