#pragma once

#include <ns3/simulator-impl.h>
#include <ns3/simulator.h>

#include <queue>

#include "link_messages.h"
#include "sync/now.h"

// Stands behind ns3::Simulator. ns-3's own core only runs by itself, and moves its time only for an event.
// This one is stepped by the air. Events at one time come in the order in which they were scheduled.
class Clock : public ns3::SimulatorImpl {
public:
    static Clock& Install();

    uint64_t NextNs() const { return events_.empty() ? wire::kNeverNs : events_.top().time_ns; }
    void RunNext();

    // Not if an event has to come first. The time never goes back.
    bool MoveTo(uint64_t time_ns) {
        bool is_free = NextNs() > time_ns;
        air_now_ns = is_free ? std::max(air_now_ns, time_ns) : air_now_ns;
        return is_free;
    }

private:
    struct Event {
        uint64_t time_ns, order;
        ns3::EventImpl* action;
        uint32_t context;

        bool operator<(const Event& other) const {
            return std::pair(time_ns, order) > std::pair(other.time_ns, other.order);
        }
    };

    uint64_t Add(uint32_t context, const ns3::Time& delay, ns3::EventImpl* action);
    void DropCancelled();

    ns3::EventId Schedule(const ns3::Time& delay, ns3::EventImpl* action) override;
    void ScheduleWithContext(uint32_t context, const ns3::Time& delay, ns3::EventImpl* action) override;
    ns3::EventId ScheduleNow(ns3::EventImpl* action) override { return Schedule(ns3::Time(), action); }
    void Cancel(const ns3::EventId& id) override;
    void Remove(const ns3::EventId& id) override { Cancel(id); }
    bool IsExpired(const ns3::EventId& id) const override;
    ns3::Time GetDelayLeft(const ns3::EventId& id) const override;
    ns3::Time Now() const override { return ns3::TimeStep(air_now_ns); }
    ns3::Time GetMaximumSimulationTime() const override { return ns3::TimeStep(wire::kNeverNs); }
    uint32_t GetContext() const override { return context_; }
    uint32_t GetSystemId() const override { return 0; }
    uint64_t GetEventCount() const override { return scheduled_ - events_.size(); }
    bool IsFinished() const override { return events_.empty(); }

    // The air runs the events, and its process ends without taking anything apart.
    void Run() override {}
    void Stop() override {}
    ns3::EventId Stop(const ns3::Time&) override { return {}; }
    void Destroy() override {}
    ns3::EventId ScheduleDestroy(ns3::EventImpl*) override { return {}; }
    void SetScheduler(ns3::ObjectFactory) override {}

    std::priority_queue<Event> events_;
    uint64_t scheduled_ = 0;
    const ns3::EventImpl* running_ = nullptr;
    uint32_t context_ = ns3::Simulator::NO_CONTEXT;
};
