#include "node.h"

#include <algorithm>
#include <utility>

using wire::Kind;

namespace {

static_assert(NATIVE_NEVER_NS == wire::kNeverNs);

constexpr uint64_t kConsoleByteNs = 10'000; // at 1 Mbaud
constexpr uint64_t kRestNs = 20'000;        // a node whose events come closer than this has not slept

Node* running;

} // namespace

const native_calls_t Node::kCalls = {
    .note =
        [](uint8_t kind, const void* body, size_t size) {
            running->link_.Send(running->number_, running->now_ns(), wire::Noted{kind},
                                {static_cast<const uint8_t*>(body), size});
        },
    .print = [](const uint8_t* bytes, size_t count) { running->Print({bytes, count}); },
    .random = [](uint8_t* bytes,
                 size_t count) { std::generate_n(bytes, count, [] { return uint8_t(running->random_()); }); },
    .reset = [] { guard::Escape(guard::kReset); },
    .own_us = [](uint64_t air_ns) { return running->OwnUs(air_ns); },
    .air_ns = [](uint64_t own_us) { return running->boot_ns_ + running->sleep_clock_.AirNs(own_us * 1000); },
    .configure = [](const phy_settings_t* settings) { running->phy_.Configure(*settings); },
    .sleep = [] { running->phy_.Sleep(); },
    .warm_up = [] { running->phy_.WarmUp(); },
    .listen = [](uint8_t channel) { running->phy_.Listen(channel); },
    .incoming = [] { return running->phy_.Incoming(); },
    .transmit =
        [](const uint8_t* psdu, uint8_t length, uint8_t channel, bool assesses_channel) {
            running->phy_.Transmit({psdu, length}, channel, assesses_channel);
        },
    .acknowledge = [](const uint8_t* psdu,
                      uint8_t length) { return running->phy_.Acknowledge({psdu, length}); },
    .measure_energy = [](uint8_t channel,
                         uint32_t duration_us) { running->phy_.MeasureEnergy(channel, duration_us); },
};

Node::Node(uint16_t number, const wire::AddNode& settings, const Image& image, Uplink& link)
    : subject_{image, image.Reserve(), settings.busy_limit_ns}, link_(link), number_(number),
      is_modem_(settings.is_modem), random_(settings.seed) {
    flash_.fill(0xFF);
    std::ranges::fill(shared_.state.due_ns, wire::kNeverNs);
    shared_.calls = &kCalls;
    shared_.device_id = settings.eui64;
    shared_.flash = flash_.data();
}

uint64_t Node::NextNs() const {
    uint64_t next_ns = input_due_ns_;
#pragma GCC unroll 8
    for (uint64_t due_ns : shared_.state.due_ns) {
        next_ns = std::min(next_ns, due_ns);
    }
    return has_faulted_ ? wire::kNeverNs : next_ns;
}

void Node::RunNext(uint64_t at_ns) {
    awake_since_ns_ = at_ns - now_ns() > kRestNs ? at_ns : awake_since_ns_;
    shared_.state.now_ns = at_ns;
    shared_.state.now_us = OwnUs(at_ns);
    running = this;
    guard::Enter(subject_);
    if (at_ns - awake_since_ns_ > subject_.busy_limit_ns) [[unlikely]] {
        guard::Fail({wire::FaultCause::Spinning, 0, 0, 0});
    }
    if (input_due_ns_ == at_ns) {
        TakeInput();
    } else {
        RunFirmware();
    }
    guard::Leave();
    phy_.TellIfOff();
}

void Node::Recover(guard::Way way) {
    if (way == guard::kReset) {
        Boot();
    } else {
        has_faulted_ = true;
        link_.Request(number_, now_ns(), guard::fault, 0);
    }
    guard::Leave();
    phy_.TellIfOff();
}

inline bool Node::TakeIfDue(event_t event) {
    if (shared_.state.due_ns[event] != now_ns()) {
        return false;
    }
    shared_.state.due_ns[event] = wire::kNeverNs;
    return true;
}

inline void Node::RunFirmware() {
    if (TakeIfDue(EVENT_RADIO)) {
        phy_.RunEvent();
    } else if (TakeIfDue(EVENT_PHY_TIMER)) {
        firmware_->on_timer();
    } else if (TakeIfDue(EVENT_PHY_ALARM)) {
        firmware_->on_alarm();
    } else if (TakeIfDue(EVENT_FRAME_PREPARED)) {
        firmware_->on_frame_prepared();
    } else if (TakeIfDue(EVENT_ALARM)) {
        native_request_service(&shared_.state);
    } else if (now_ns() < shared_.state.busy_until_ns) {
        shared_.state.due_ns[EVENT_SERVICE] = shared_.state.busy_until_ns;
    } else if (TakeIfDue(EVENT_SERVICE)) {
        firmware_->serve();
    }
}

void Node::Print(Bytes bytes) {
    output_ends_ns_ = std::max(output_ends_ns_, now_ns()) + bytes.size() * kConsoleByteNs;
    link_.Request(number_, output_ends_ns_, wire::ConsoleOutput{}, 1, bytes);
}

void Node::Receive(const Received& message) {
    if (message.kind == Kind::FrameStart) {
        phy_.StartFrame(message.time_ns, message.As<wire::FrameStart>().rssi_dbm,
                        message.Tail<wire::FrameStart>());
    } else if (message.kind == Kind::FrameEnd) {
        phy_.EndFrame(message.As<wire::FrameEnd>().intact);
    } else if (message.kind == Kind::Measured) {
        phy_.TakeMeasurement(message.As<wire::Measured>());
    } else if (message.kind == Kind::FrameAmended) {
        phy_.AmendFrame(message.body);
    } else if (message.kind == Kind::StartTracing) {
        shared_.is_traced = true;
    } else if (message.kind == Kind::SetDrift) {
        sleep_clock_ = Crystal(message.As<wire::SetDrift>().sleep_ppm);
    } else {
        AddInput(message.time_ns, {message.kind, {message.body.begin(), message.body.end()}, is_modem_});
    }
}

Bytes Node::Globals(const wire::Peek& wanted) const {
    if (!firmware_ || !subject_.image.IsData(wanted.address, wanted.count)) {
        return {};
    }
    return {reinterpret_cast<const uint8_t*>(subject_.base) + wanted.address, wanted.count};
}

[[gnu::noinline]] void Node::AddInput(uint64_t time_ns, Input input) {
    inputs_.emplace(time_ns, std::move(input));
    input_due_ns_ = inputs_.begin()->first;
}

[[gnu::noinline]] void Node::TakeInput() {
    Input input = std::move(inputs_.extract(inputs_.begin()).mapped());
    input_due_ns_ = inputs_.empty() ? wire::kNeverNs : inputs_.begin()->first;
    if (input.kind != Kind::ConsoleInput && (firmware_ != nullptr) != (input.kind == Kind::PowerOn)) {
        link_.Forward({input.kind, number_, now_ns(), {}});
        link_.StopAt(now_ns() + 1);
    }
    if (input.kind == (firmware_ ? Kind::Reset : Kind::PowerOn)) {
        Boot();
    } else if (input.kind == Kind::PowerOff) {
        Stop();
    } else if (input.kind == Kind::ConsoleInput && !input.has_crossed_line) {
        input_ends_ns_ = std::max(input_ends_ns_, now_ns()) + input.bytes.size() * kConsoleByteNs;
        AddInput(input_ends_ns_, {input.kind, std::move(input.bytes), true});
    } else if (input.kind == Kind::ConsoleInput && firmware_) {
        firmware_->type(input.bytes.data(), input.bytes.size());
    }
}

void Node::Boot() {
    Stop();
    boot_ns_ = now_ns();
    shared_.state.now_us = shared_.state.busy_until_ns = 0;
    firmware_ = subject_.image.Load(subject_.base);
    phy_.Attach(*firmware_);
    firmware_->boot(&shared_);
}

void Node::Stop() {
    if (firmware_ && shared_.is_traced) {
        link_.Send(number_, now_ns(), wire::TraceBroken{});
    }
    firmware_ = nullptr;
    phy_.Reset();
    std::ranges::fill(shared_.state.due_ns, wire::kNeverNs);
}
