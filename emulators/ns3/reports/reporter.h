#pragma once

#include <chrono>
#include <optional>

#include "channel/world.h"
#include "reports/console_sifter.h"
#include "reports/sampler.h"

// Stands between the air and the controller, so that the air can run on while the controller digests.
//
// A run goes from one waypoint to the next: each whole second, and each time of a sample. The air stops at
// one only if there was news, on which the controller may act. All else travels in batches. Where those are
// cut depends on the wall clock, but the order of what the controller must take in order does not.
class Reporter {
public:
    // `sample_hosts` has the hosts and the wired network answer `Sample`, into the inbox.
    Reporter(Link& controller, std::function<void()> sample_hosts)
        : controller_(controller), sample_hosts_(std::move(sample_hosts)) {}

    // False for a message that is another's business.
    bool Obey(const Received& message);

    // Given `RunUntil` or `RunOn`. Returns the first waypoint.
    uint64_t Begin(const Received& order);
    // When the world has flushed. Returns the next waypoint, or none if the air is to stop here.
    std::optional<uint64_t> Pass(World& world);
    // Gives the controller's link all that has been held back.
    void HandOver();

    bool stops_at_news() const { return plan_.stops_at_news; }

    Link inbox{-1}; // for all that is meant for the controller

private:
    using Clock = std::chrono::steady_clock;

    struct Waypoint {
        uint64_t time_ns;
        uint32_t captured_frames;
    };

    uint64_t PlanWaypoint();
    void TakeSample(const Medium& medium, Clock::time_point now);
    void ReadInbox(bool is_for_sampler = false);
    void Read(const Received& message);
    void Forward(const Received& message, bool may_change_nodes);
    void FlushRecords();
    void FlushRows();
    void SayPassed(bool ends_batch);

    Link& controller_;
    std::function<void()> sample_hosts_;
    ConsoleSifter sifter_;
    Sampler sampler_;
    std::map<wire::Kind, std::vector<uint8_t>> rows_; // of the messages that can be joined

    wire::RunOn plan_{};
    uint64_t until_ns_ = 0, waypoint_ns_ = 0;
    bool has_news_ = false;
    std::optional<Waypoint> unsaid_; // the last that was passed, until the controller is told
    Clock::time_point batch_began_, sampled_whole_;
};
