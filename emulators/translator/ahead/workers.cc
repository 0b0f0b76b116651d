#include "ahead/workers.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <thread>

#include "ahead/spare_core.h"

namespace {

using namespace std::chrono_literals;

// Each translates the code anew, and the air's thread has its own part of every slice.
constexpr int kMostCoresUnasked = 8;

int CoresOfProcess() {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

} // namespace

Workers::Workers(std::string tlib_path, int cores)
    : tlib_path_(std::move(tlib_path)), owns_cores_(cores > 0),
      most_((owns_cores_ ? cores : std::min(CoresOfProcess(), kMostCoresUnasked)) - 1) {
    sem_init(&wake_ups_, 0, 0);
}

Lead* Workers::Begin(Core& core, uint64_t now_ns, uint64_t instruction_sixteenths_ns,
                     uint64_t most_instructions) {
    if ((sleeping_ == 0 && started_ == most_) || Clock::now() < shunned_until_) {
        return nullptr;
    }
    const std::unique_lock held(lock_, std::try_to_lock);
    if (!held) {
        return nullptr;
    }
    const auto unused =
        std::ranges::find_if(leads_, [](Lead& each) { return !each.is_wanted && !each.is_in_work; });
    Lead& lead = unused != leads_.end() ? *unused : leads_.emplace_back();
    lead.Begin(core, now_ns, instruction_sixteenths_ns, most_instructions);
    lead.is_wanted = true;
    if (sleeping_ == 0 && started_ < most_) {
        started_++;
        pthread_t thread;
        const auto work = [](void* self) -> void* { return static_cast<Workers*>(self)->Work(), nullptr; };
        if (pthread_create(&thread, nullptr, work, this) == 0) {
            pthread_detach(thread);
        } else {
            lead.is_over = true;
        }
    }
    WakeOne();
    return &lead;
}

bool Workers::Covers(Lead& lead, uint64_t passed, uint64_t wanted) {
    if (lead.kept < lead.made && lead.At(lead.kept + 1).instructions <= passed && AreHere()) {
        const std::scoped_lock held(lock_);
        lead.kept++;
        WakeOne();
    }
    return wanted <= lead.Reach() || (AreHere() && Await(lead, wanted));
}

// What is left of a stretch that has been begun takes less than to run it here.
bool Workers::Await(Lead& lead, uint64_t wanted) {
    constexpr auto kToBegin = 200us, kToFinish = 3000us;
    const auto since = Clock::now();
    while (!lead.is_over && lead.Reach() < wanted) {
        const auto waited = Clock::now() - since;
        const bool is_next = lead.HasWork() && (lead.made == 0 || working_ < started_);
        const bool is_awaited = lead.is_in_work || (owns_cores_ && is_next);
        if (waited < (is_awaited ? kToFinish : kToBegin)) {
            _mm_pause();
        } else if (is_awaited && owns_cores_) {
            std::this_thread::sleep_for(100us);
        } else {
            if (is_awaited || lead.made == 0) { // other programs have the cores
                shunning_ = std::clamp<Clock::duration>(2 * shunning_, 10ms, 1s);
                shunned_until_ = Clock::now() + shunning_;
            }
            return false;
        }
    }
    shunning_ = shunning_ * 15 / 16;
    return wanted <= lead.Reach();
}

void Workers::End(Lead& lead, Core& core, uint64_t passed) {
    lead.is_over = true;
    lead.Settle(core, passed);
    if (AreHere()) {
        const std::scoped_lock held(lock_);
        lead.is_wanted = false;
    }
}

void Workers::WakeOne() {
    if (sleeping_ > 0) {
        sleeping_--;
        sem_post(&wake_ups_);
    }
}

Lead* Workers::MostUrgent() {
    Lead* first = nullptr;
    for (Lead& lead : leads_) {
        if (lead.HasWork() && (!first || lead.NeededAtNs() < first->NeededAtNs())) {
            first = &lead;
        }
    }
    return first;
}

void Workers::Work() {
    pthread_setname_np(pthread_self(), "node worker"); // as emulators/ns3/sync/forks.cc knows it
    const auto spare = SpareCore::Make(tlib_path_);    // it takes the loader's lock, so not yet meekly
    if (const sched_param none{}; !owns_cores_) {
        pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);
    }
    for (std::unique_lock held(lock_);; held.lock()) {
        while (Lead* lead = MostUrgent()) {
            lead->is_in_work = true;
            working_++;
            held.unlock();
            const bool has_extended = spare && spare->Extend(*lead, lead->made);
            held.lock();
            if (has_extended) {
                lead->made++;
            } else {
                lead->is_over = true;
            }
            lead->is_in_work = false;
            working_--;
        }
        sleeping_++;
        held.unlock();
        TEMP_FAILURE_RETRY(sem_wait(&wake_ups_));
    }
}
