#include "node.h"

#include <algorithm>
#include <utility>

#include "fcs.h"
#include "guard.h"

using wire::Kind;

namespace {

static_assert(NATIVE_NEVER_NS == wire::kNeverNs && NATIVE_RADIO_TX_IDLE == int(wire::RadioMode::TxIdle));

constexpr uint64_t kConsoleByteNs = 10'000;                  // at 1 Mbaud
constexpr uint64_t kAirByteNs = 32'000, kPhyHeaderBytes = 6; // IEEE 802.15.4-2015, 12.1
constexpr size_t kMostPsduBytes = 127;
constexpr uint64_t kRestNs = 20'000; // a node whose events come closer than this has not slept

Node* running;

Bytes CheckedPsdu(Bytes psdu) {
    if (psdu.size() > kMostPsduBytes) {
        throw std::runtime_error("a frame is too long");
    }
    return psdu;
}

} // namespace

template <typename T> void Node::Request(const T& message, uint64_t answer_in_ns, Bytes tail) {
    running->link_.Send(running->number_, running->now_ns_, message, tail);
    running->bound_ns_ = std::min(running->bound_ns_, running->now_ns_ + answer_in_ns);
}

Node::Node(uint16_t number, const wire::AddNode& settings, const Image& image, Outbox& link,
           uint64_t& bound_ns)
    : number_(number), is_modem_(settings.is_modem), busy_limit_ns_(settings.busy_limit_ns), image_(image),
      base_(image.Reserve()), link_(link), bound_ns_(bound_ns), random_(settings.seed) {
    flash_.fill(0xFF);
    services_.device_id = settings.eui64;
    services_.flash = flash_.data();
    services_.tune = [](uint8_t mode, uint8_t channel) {
        if (std::exchange(running->frame_ends_ns_, 0) > running->now_ns_) {
            Request(wire::CutFrame{}, 1);
        }
        Request(wire::Tune{wire::RadioMode(mode), channel}, wire::kNeverNs);
    };
    services_.measure = [](uint32_t duration_ns) { Request(wire::Measure{duration_ns}, duration_ns); };
    services_.transmit = [](const uint8_t* bytes, size_t length, int8_t power_dbm) {
        uint8_t psdu[kMostPsduBytes];
        std::memcpy(psdu, bytes, length);
        FillInFcs({psdu, length});
        Request(wire::Transmit{power_dbm}, 1, {psdu, length});
        running->frame_ends_ns_ = running->now_ns_ + (kPhyHeaderBytes + length) * kAirByteNs;
    };
    services_.print = [](const uint8_t* bytes, size_t count) {
        uint64_t& end_ns = running->output_ends_ns_;
        end_ns = std::max(end_ns, running->now_ns_) + count * kConsoleByteNs;
        running->link_.Send(running->number_, end_ns, wire::ConsoleOutput{}, {bytes, count});
        running->bound_ns_ = std::min(running->bound_ns_, end_ns + 1);
    };
    services_.random = [](uint8_t* bytes, size_t count) {
        std::generate_n(bytes, count, [] { return uint8_t(running->random_()); });
    };
    services_.sleep_clock = &sleep_clock_;
    services_.own_ns = [](const void* clock, uint64_t air_ns) {
        return static_cast<const Crystal*>(clock)->OwnNs(air_ns);
    };
    services_.air_ns = [](const void* clock, uint64_t own_ns) {
        return static_cast<const Crystal*>(clock)->AirNs(own_ns);
    };
    services_.reset = [] { guard::Escape(guard::kReset); };
}

uint64_t Node::NextNs() const {
    uint64_t input_ns = inputs_.empty() ? wire::kNeverNs : inputs_.begin()->first;
    return has_faulted_ ? wire::kNeverNs
                        : std::min(input_ns, firmware_ ? firmware_->next_ns() : wire::kNeverNs);
}

void Node::RunNext(uint64_t now_ns) {
    awake_since_ns_ = now_ns - now_ns_ > kRestNs ? now_ns : awake_since_ns_;
    now_ns_ = now_ns;
    running = this;
    guard::Enter({&image_, base_, busy_limit_ns_, __builtin_frame_address(0)});
    switch (sigsetjmp(guard::escape, 0)) {
    case guard::kNone:
        if (now_ns_ - awake_since_ns_ > busy_limit_ns_) {
            guard::Fail({wire::FaultCause::Spinning, 0, 0, 0});
        }
        if (!inputs_.empty() && inputs_.begin()->first == now_ns_) {
            Take(inputs_.extract(inputs_.begin()).mapped());
        } else {
            firmware_->run_next();
        }
        break;
    case guard::kReset:
        Boot();
        break;
    default:
        has_faulted_ = true;
        Request(guard::fault, 0);
    }
    guard::Leave();
}

void Node::Receive(const Received& message) {
    switch (message.kind) {
    case Kind::FrameStart:
        if (Bytes psdu = CheckedPsdu(message.Tail<wire::FrameStart>()); firmware_) {
            firmware_->frame_start(message.time_ns, message.As<wire::FrameStart>().rssi_dbm, psdu.data(),
                                   psdu.size());
        }
        break;
    case Kind::FrameAmended:
        if (Bytes psdu = CheckedPsdu(message.body); firmware_) {
            firmware_->frame_amended(psdu.data(), psdu.size());
        }
        break;
    case Kind::FrameEnd:
        if (firmware_) {
            firmware_->frame_end(message.As<wire::FrameEnd>().intact);
        }
        break;
    case Kind::Measured:
        if (auto measured = message.As<wire::Measured>(); firmware_) {
            firmware_->measured(measured.energy_dbm, measured.carrier);
        }
        break;
    case Kind::StartTracing:
        services_.note = [](uint8_t kind, const void* body, size_t size) {
            running->link_.Send(running->number_, running->now_ns_, wire::Noted{kind},
                                {static_cast<const uint8_t*>(body), size});
        };
        break;
    case Kind::SetDrift:
        sleep_clock_ = Crystal(message.As<wire::SetDrift>().sleep_ppm);
        break;
    default:
        inputs_.emplace(message.time_ns,
                        Input{message.kind, {message.body.begin(), message.body.end()}, is_modem_});
    }
}

Bytes Node::Globals(const wire::Peek& wanted) const {
    if (!firmware_ || !image_.IsData(wanted.address, wanted.count)) {
        return {};
    }
    return {reinterpret_cast<const uint8_t*>(base_) + wanted.address, wanted.count};
}

void Node::Take(const Input& input) {
    if (input.kind != Kind::ConsoleInput && (firmware_ != nullptr) != (input.kind == Kind::PowerOn)) {
        link_.Forward({input.kind, number_, now_ns_, {}});
        bound_ns_ = std::min(bound_ns_, now_ns_ + 1);
    }
    if (input.kind == (firmware_ ? Kind::Reset : Kind::PowerOn)) {
        Boot();
    } else if (input.kind == Kind::PowerOff) {
        Stop();
    } else if (input.kind == Kind::ConsoleInput && !input.has_crossed_line) {
        input_ends_ns_ = std::max(input_ends_ns_, now_ns_) + input.bytes.size() * kConsoleByteNs;
        inputs_.emplace(input_ends_ns_, Input{input.kind, input.bytes, true});
    } else if (input.kind == Kind::ConsoleInput && firmware_) {
        firmware_->type(now_ns_, input.bytes.data(), input.bytes.size());
    }
}

void Node::Boot() {
    Stop();
    firmware_ = image_.Load(base_);
    firmware_->boot(&services_, now_ns_);
}

void Node::Stop() {
    if (firmware_ && services_.note) {
        link_.Send(number_, now_ns_, wire::TraceBroken{});
    }
    firmware_ = nullptr;
    services_.tune(NATIVE_RADIO_OFF, 0);
}
