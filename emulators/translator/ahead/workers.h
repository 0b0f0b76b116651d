#pragma once

#include <semaphore.h>
#include <unistd.h>

#include <chrono>
#include <list>
#include <mutex>
#include <string>

#include "ahead/lead.h"

// The threads that make leads. They start when they are first needed, and sleep when they have no work.
// Only the air's thread calls this. It never runs anything on a guess, so all that it can lose is a wait.
class Workers {
public:
    // With 0 cores, they use only time that no other program wants, and are not waited for long.
    Workers(std::string tlib_path, int cores);

    // False in a copy of the process, which has none of the threads.
    bool AreHere() const { return pid_ == getpid(); }

    // None unless a worker is free.
    Lead* Begin(Core& core, uint64_t now_ns, uint64_t instruction_sixteenths_ns, uint64_t most_instructions);
    // Whether it is known to reach that far. Nothing before `passed` will be asked for again.
    bool Covers(Lead& lead, uint64_t passed, uint64_t wanted);
    void End(Lead& lead, Core& core, uint64_t passed);

private:
    using Clock = std::chrono::steady_clock;

    bool Await(Lead& lead, uint64_t wanted);
    void WakeOne();
    void Work();
    Lead* MostUrgent();

    const std::string tlib_path_;
    const pid_t pid_ = getpid();
    const bool owns_cores_;
    const int most_;
    int started_ = 0;
    Clock::time_point shunned_until_;
    Clock::duration shunning_{};

    std::mutex lock_;
    std::list<Lead> leads_; // those that are not wanted serve again
    std::atomic<int> sleeping_ = 0, working_ = 0;
    sem_t wake_ups_;
};
