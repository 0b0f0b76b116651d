#include "charge/bookkeeper.h"

#include <algorithm>

#include "channel/frame_kinds.h"
#include "channel/physics.h"

using wire::RadioMode;
using wire::note::Activity;

namespace {

constexpr Use kForListening{wire::Purpose::Listening}, kForPolls{wire::Purpose::Polls},
    kForCsl{wire::Purpose::Csl}, kForRetries{wire::Purpose::Retries},
    kForForwarding{wire::Purpose::Forwarding}, kForUpkeep{wire::Purpose::Upkeep},
    kForOtherFrames{wire::Purpose::OtherFrames}, kForConsole{wire::Purpose::Console},
    kForCryptography{wire::Purpose::Cryptography}, kUnclaimed{wire::Purpose::Unclaimed};

// IEEE 802.15.4-2006, tables 22 and 86: aTurnaroundTime and macAckWaitDuration.
constexpr uint64_t kTurnNs = 192'000, kAckWaitNs = 864'000;
// A ramp-up, a clear-channel check of 8 symbols and a turnaround, with a ramp-up as slow as a turnaround.
constexpr uint64_t kLongestLeadNs = kTurnNs + 128'000 + kTurnNs;
// OpenThread's OPENTHREAD_CONFIG_MAC_DATA_POLL_TIMEOUT. Who listens for longer has another reason.
constexpr uint64_t kLongestStayNs = 100'000'000;

} // namespace

void Bookkeeper::ChangeLoadsUntil(uint64_t time_ns) {
    auto change = coming_loads_.begin();
    for (; change != coming_loads_.end() && change->first < time_ns; ++change) {
        auto [at_ns, combination] = *change;
        EndSpellsUntil(at_ns);
        ledger_.PassUntil(at_ns);
        bool was_awake = ledger_.IsCoreAwake();
        ledger_.SetLoads(combination);
        if (was_awake && !ledger_.IsCoreAwake()) {
            BookCore();
        }
    }
    coming_loads_.erase(coming_loads_.begin(), change);
}

void Bookkeeper::EndSpellsUntil(uint64_t time_ns) {
    for (uint64_t end_ns; (end_ns = NextSpellEndNs()) < time_ns;) {
        ledger_.PassUntil(end_ns);
        BookRadio();
        if (waiting_.until_ns == end_ns) {
            waiting_ = {};
        } else {
            exchange_.reset();
        }
    }
}

Use Bookkeeper::FirstUse(const Attempt& attempt) const {
    return attempt.is_poll ? kForPolls : frame_.is_passed_on ? kForForwarding : frame_.use;
}

Use Bookkeeper::RadioUse() const {
    if (exchange_) {
        return exchange_->use;
    }
    return !attempt_ ? waiting_.use : attempt_->is_retry ? kForRetries : FirstUse(*attempt_);
}

Use Bookkeeper::CoreUse() const {
    return !takes_notes_ ? kUnclaimed
                         : woken_for_.value_or(RadioUse() == kForListening ? kUnclaimed : RadioUse());
}

void Bookkeeper::BookCore() {
    ledger_.BookCore(CoreUse());
    woken_for_.reset();
}

// Work that nothing has claimed yet has led up to this.
void Bookkeeper::Claim(Use use) {
    if (woken_for_ && woken_for_ != kForListening) {
        BookCore();
    }
    woken_for_ = use;
}

void Bookkeeper::ChangeLoads(uint64_t now_ns, uint64_t at_ns, uint32_t combination) {
    PassUntil(now_ns);
    coming_loads_.emplace_back(at_ns, combination);
}

// Without notes of attempts, a ramp-up and a check stay open for the frame that may follow them.
void Bookkeeper::BookStaleLead(uint64_t now_ns) {
    if (ledger_.mode() == RadioMode::Listen || now_ns - lead_since_ns_ > kLongestLeadNs) {
        BookRadio();
        lead_since_ns_ = now_ns;
    }
}

void Bookkeeper::TuneWithoutNotes(uint64_t now_ns) {
    if (ledger_.mode() == RadioMode::Off && now_ns - off_since_ns_ > kTurnNs) {
        BookRadio();
        waiting_ = {};
        lead_since_ns_ = now_ns;
    }
    BookStaleLead(now_ns);
    off_since_ns_ = ledger_.mode() == RadioMode::Off ? off_since_ns_ : now_ns;
}

void Bookkeeper::Measure(uint64_t now_ns) {
    PassUntil(now_ns);
    if (!notes_attempts_) {
        BookStaleLead(now_ns);
        ledger_.SetMode(ledger_.mode() == RadioMode::Listen ? RadioMode::RxIdle : ledger_.mode());
    }
}

FrameUse Bookkeeper::Transmit(uint64_t now_ns, int power_dbm, Bytes psdu) {
    PassUntil(now_ns);
    uint64_t end_ns = now_ns + AirtimeNs(psdu.size());
    FrameUse frame;
    bool is_retry = !psdu.empty() && last_psdu_.Equals(psdu);
    if (!IsAck(psdu)) {
        last_psdu_ = psdu;
    }
    if (IsAck(psdu)) {
        exchange_ = {heard_, end_ns};
    } else if (attempt_) {
        frame = attempt_->is_poll ? FrameUse{kForPolls} : frame_;
        attempt_->is_retry |= is_retry; // a board does not tell its modem
        has_forwarded_ |= frame.is_passed_on;
        exchange_.reset();
    } else {
        frame.use = IsPoll(psdu) ? kForPolls : kForOtherFrames;
        exchange_ = {is_retry ? kForRetries : frame.use, end_ns + WantsAck(psdu) * kAckWaitNs};
        waiting_ = IsPoll(psdu) ? Spell{kForPolls, end_ns + kLongestStayNs} : Spell{};
    }
    ledger_.SetSending(power_dbm, RadioUse());
    BookRadio();
    return frame;
}

void Bookkeeper::StartReceiving(uint64_t now_ns) {
    PassUntil(now_ns);
    BookRadio();
    if (exchange_) { // it may be the ACK, which need only have begun in time
        exchange_->until_ns = std::max(exchange_->until_ns, now_ns + kAckWaitNs + kTurnNs);
    }
}

void Bookkeeper::EndReceiving(uint64_t now_ns, Bytes psdu, const FrameUse& frame, bool is_for_me) {
    PassUntil(now_ns);
    lead_since_ns_ = now_ns;
    if (!IsAck(psdu)) {
        bool is_anothers = frame.use.purpose == wire::Purpose::Flow && !own_flows_.contains(frame.use.flow);
        heard_ = is_anothers ? kForForwarding : frame.use;
        // A group's packet reaches also those who neither take it nor pass it on.
        is_for_me &= !is_anothers || WantsAck(psdu) || has_forwarded_;
    }
    if (IsAck(psdu) || !is_for_me) {
        BookRadio();
        exchange_.reset();
        woken_for_ = woken_for_.value_or(RadioUse());
        return;
    }
    ledger_.BookRadio(heard_);
    Claim(heard_);
    exchange_ = WantsAck(psdu) ? std::optional(Spell{heard_, now_ns + 2 * kTurnNs}) : std::nullopt;
    if (waiting_.use == kForPolls) {
        waiting_.use = heard_;
    }
}

void Bookkeeper::BeginAttempt(Attempt attempt) {
    notes_attempts_ = true;
    BookRadio();
    attempt_ = attempt;
    waiting_ = waiting_.use == kForCsl ? waiting_ : Spell{};
    // All since the stack last dealt with a frame has gone into making this one.
    woken_for_ = attempt.is_retry ? kForRetries : FirstUse(attempt);
    ledger_.BookCore(*woken_for_);
}

void Bookkeeper::EndAttempt(uint64_t at_ns, bool stays_awake) {
    if (!attempt_) {
        return;
    }
    BookRadio();
    Use use = FirstUse(*attempt_);
    Claim(attempt_->is_retry ? kForRetries : use);
    attempt_.reset();
    // A child that looks for a parent listens for answers for a second or more.
    waiting_ =
        stays_awake ? Spell{use, use == kForUpkeep ? wire::kNeverNs : at_ns + kLongestStayNs} : Spell{};
}

void Bookkeeper::BeginWork(std::optional<Use> use) {
    works_.push_back(use);
    ledger_.DivertCore(use);
}

void Bookkeeper::EndWork() {
    if (works_.empty()) {
        return;
    }
    if (!works_.back()) {
        BookCore(); // beside a job the core never sleeps
    }
    works_.pop_back();
    ledger_.DivertCore(works_.empty() ? std::nullopt : works_.back());
}

void Bookkeeper::Note(uint64_t at_ns, Activity activity) {
    PassUntil(at_ns);
    takes_notes_ = true;
    switch (activity) {
    case Activity::AttemptBegins:
    case Activity::PollBegins:
        return BeginAttempt({.is_poll = activity == Activity::PollBegins, .is_retry = false});
    case Activity::RetryBegins:
    case Activity::PollRetryBegins:
        return BeginAttempt({.is_poll = activity == Activity::PollRetryBegins, .is_retry = true});
    case Activity::AttemptEnds:
    case Activity::AttemptEndsAwake:
        return EndAttempt(at_ns, activity == Activity::AttemptEndsAwake);
    case Activity::RadioSleeps:
    case Activity::WindowOpens:
        BookRadio();
        if (!woken_for_ && (waiting_.use == kForCsl || activity == Activity::WindowOpens)) {
            woken_for_ = kForCsl;
        }
        waiting_ = {activity == Activity::WindowOpens ? kForCsl : kForListening};
        return;
    case Activity::WindowPlanned:
        return Claim(kForCsl);
    case Activity::RadioServed:
        return ledger_.BookCore(CoreUse());
    case Activity::ConsoleWoke:
        woken_for_ = woken_for_.value_or(kForConsole);
        return;
    case Activity::CipherBegins:
        return BeginWork(kForCryptography);
    case Activity::ConsoleBegins:
        return BeginWork(kForConsole);
    case Activity::JobBegins:
        BookCore();
        return BeginWork(kUnclaimed);
    case Activity::JobPreempted:
        return BeginWork(std::nullopt);
    case Activity::WorkEnds:
        return EndWork();
    }
}

void Bookkeeper::ServeFlow(uint64_t at_ns, uint16_t flow) {
    PassUntil(at_ns);
    Claim({wire::Purpose::Flow, flow});
}

void Bookkeeper::Stop(uint64_t at_ns) {
    PassUntil(at_ns);
    BookRadio();
    BookCore();
    exchange_.reset();
    attempt_.reset();
    waiting_ = {};
    frame_ = {};
    works_.clear();
    ledger_.DivertCore(std::nullopt);
}

const Tally& Bookkeeper::Totals(uint64_t now_ns) {
    PassUntil(now_ns);
    return ledger_.Totals();
}

void Bookkeeper::ReportUses(uint16_t node, std::vector<wire::PurposeTime>& rows) {
    ledger_.ReportUses(node, RadioUse(), CoreUse(), rows);
}
