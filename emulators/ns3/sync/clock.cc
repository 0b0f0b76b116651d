#include "sync/clock.h"

#include <stdexcept>

Clock& Clock::Install() {
    auto clock = ns3::CreateObject<Clock>();
    ns3::Simulator::SetImplementation(clock);
    ns3::Simulator::Run(); // until then ns-3 keeps a list of every Time, in case their unit changes
    return *clock;
}

void Clock::RunNext() {
    Event event = events_.top();
    events_.pop();
    air_now_ns = event.time_ns;
    context_ = event.context;
    running_ = event.action;
    event.action->Invoke();
    running_ = nullptr;
    context_ = ns3::Simulator::NO_CONTEXT;
    event.action->Cancel(); // by which it counts as expired
    event.action->Unref();
    DropCancelled();
}

uint64_t Clock::Add(uint32_t context, const ns3::Time& delay, ns3::EventImpl* action) {
    if (delay.IsStrictlyNegative()) {
        throw std::runtime_error("an event lies in the past");
    }
    uint64_t time_ns = air_now_ns + uint64_t(delay.GetTimeStep());
    events_.push({time_ns, scheduled_++, action, context});
    return time_ns;
}

void Clock::DropCancelled() {
    while (!events_.empty() && events_.top().action->IsCancelled()) {
        ns3::EventImpl* action = events_.top().action;
        events_.pop();
        action->Unref();
    }
}

ns3::EventId Clock::Schedule(const ns3::Time& delay, ns3::EventImpl* action) {
    return {action, Add(context_, delay, action), context_, ns3::EventId::VALID};
}

void Clock::ScheduleWithContext(uint32_t context, const ns3::Time& delay, ns3::EventImpl* action) {
    Add(context, delay, action);
}

void Clock::Cancel(const ns3::EventId& id) {
    if (!IsExpired(id)) {
        id.PeekEventImpl()->Cancel();
        DropCancelled();
    }
}

bool Clock::IsExpired(const ns3::EventId& id) const {
    ns3::EventImpl* action = id.PeekEventImpl();
    return !action || action == running_ || action->IsCancelled();
}

ns3::Time Clock::GetDelayLeft(const ns3::EventId& id) const {
    return ns3::TimeStep(IsExpired(id) ? 0 : id.GetTs() - air_now_ns);
}
