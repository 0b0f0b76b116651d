#include "reports/reporter.h"

#include "charge/books.h"

namespace {

// Long enough to spread the controller's cost for each batch, and too short for a person to notice.
constexpr std::chrono::milliseconds kBatchTime{20};
// A whole sample has all that a summary needs. Only that of a run that is cut off rests on these.
constexpr std::chrono::milliseconds kWholeSampleGap{250};

} // namespace

bool Reporter::Obey(const Received& message) {
    if (message.kind == wire::Kind::ClassifyRecords) {
        sifter_.Classify(Rows<wire::RecordKind>(message.body));
    } else if (message.kind == wire::Kind::SiftConsoles) {
        for (uint16_t node : Rows<uint16_t>(message.body)) {
            sifter_.Add(node);
        }
    } else {
        return message.kind == wire::Kind::BreakOff; // it has done its work by coming
    }
    return true;
}

uint64_t Reporter::Begin(const Received& order) {
    until_ns_ = order.time_ns;
    has_news_ = false;
    if (order.kind == wire::Kind::RunUntil) {
        plan_.stops_at_news = order.As<wire::RunUntil>().stops_at_news;
        return waypoint_ns_ = until_ns_;
    }
    plan_ = order.As<wire::RunOn>();
    if (std::min(plan_.sample_ns, plan_.reading_ns) <= NowNs() || !plan_.sample_every_ns ||
        !plan_.reading_every_ns) {
        throw std::runtime_error("a sample is planned for the past");
    }
    batch_began_ = Clock::now();
    return PlanWaypoint();
}

std::optional<uint64_t> Reporter::Pass(World& world) {
    ReadInbox();
    const uint64_t now_ns = NowNs();
    const auto now = Clock::now();
    const bool ends_batch = now - batch_began_ >= kBatchTime;
    if (has_news_ || now_ns != waypoint_ns_ || now_ns >= until_ns_ ||
        (ends_batch && controller_.HasInput())) {
        unsaid_.reset();
        world.recorder.Write();
        return {};
    }
    unsaid_ = {now_ns, world.recorder.captured_frames()};
    if (now_ns == plan_.sample_ns || now_ns == plan_.reading_ns) {
        plan_.sample_ns += now_ns == plan_.sample_ns ? plan_.sample_every_ns : 0;
        plan_.reading_ns += now_ns == plan_.reading_ns ? plan_.reading_every_ns : 0;
        TakeSample(*world.medium, now);
    }
    if (ends_batch) {
        unsaid_ = {now_ns, world.recorder.captured_frames()};
        sampler_.Flush(controller_);
        SayPassed(true);
        world.recorder.Write();
        controller_.Flush();
        batch_began_ = Clock::now();
    } else if (plan_.tells_each_waypoint) {
        SayPassed(false);
    }
    return PlanWaypoint();
}

void Reporter::HandOver() {
    ReadInbox();
    sampler_.Flush(controller_);
    FlushRecords();
    FlushRows();
}

uint64_t Reporter::PlanWaypoint() {
    constexpr uint64_t kSecondNs = 1'000'000'000;
    uint64_t second_ns = (NowNs() / kSecondNs + 1) * kSecondNs;
    return waypoint_ns_ = std::min({until_ns_, second_ns, +plan_.sample_ns, +plan_.reading_ns});
}

void Reporter::TakeSample(const Medium& medium, Clock::time_point now) {
    sample_hosts_();
    if (now - sampled_whole_ < kWholeSampleGap) {
        sampler_.Add(medium, NowNs());
        ReadInbox(true);
        return;
    }
    sampled_whole_ = now;
    sampler_.Flush(controller_);
    ReportTimes(medium, inbox);
    inbox.Send(0, NowNs(), wire::SampledWhole{});
    ReadInbox();
}

void Reporter::ReadInbox(bool is_for_sampler) {
    for (Bytes rest = inbox.TakeAll(); !rest.empty();) {
        Received message = TakeMessage(rest);
        if (!is_for_sampler || !sampler_.Take(message)) {
            Read(message);
        }
    }
}

void Reporter::Read(const Received& message) {
    using enum wire::Kind;
    switch (message.kind) {
    case Arrivals:
    case Switches:
    case Hops:
    case Notes: {
        std::vector<uint8_t>& rows = rows_[message.kind];
        rows.insert(rows.end(), message.body.begin(), message.body.end());
        break;
    }
    case ConsoleOutput:
        has_news_ |= plan_.stops_at_news;
        if (!sifter_.Sifts(message.node)) {
            Forward(message, false);
            break;
        }
        sifter_.Sift(message, [&](Bytes rest, bool is_news) {
            has_news_ |= is_news;
            Forward({message.kind, message.node, message.time_ns, rest}, true);
        });
        break;
    case DeviceChanged:
        has_news_ |= plan_.stops_at_news;
        [[fallthrough]];
    case ConsoleSource:
    case Verdicts:
    case StackDropped:
    case NoticeCount:
    case CpuTimes:
    case DeviceCharge:
    case WireCounts:
    case PurposeTimes:
    case LoadTimes:
    case SendingTimes:
    case RadioTimes:
    case SampledWhole:
        Forward(message, false);
        break;
    case PowerOn:
    case PowerOff:
    case Reset:
        sifter_.Restart(message.node);
        [[fallthrough]];
    default:
        has_news_ = true;
        Forward(message, true);
    }
}

// A sample's row has the node's role and its drops, as far as the controller knows of them by then.
void Reporter::Forward(const Received& message, bool may_change_nodes) {
    if (may_change_nodes) {
        sampler_.Flush(controller_);
    }
    SayPassed(false);
    FlushRecords();
    controller_.Forward(message);
}

void Reporter::FlushRecords() {
    if (!sifter_.rows.empty()) {
        controller_.Send(0, NowNs(), wire::Records{}, AsBytes(sifter_.rows));
        sifter_.rows.clear();
    }
}

void Reporter::FlushRows() {
    for (auto& [kind, rows] : rows_) {
        if (!rows.empty()) {
            controller_.Forward({kind, 0, NowNs(), rows});
            rows.clear();
        }
    }
}

void Reporter::SayPassed(bool ends_batch) {
    if (auto waypoint = std::exchange(unsaid_, {})) {
        FlushRecords();
        FlushRows();
        controller_.Send(0, waypoint->time_ns, wire::Passed{waypoint->captured_frames, ends_batch});
    }
}
