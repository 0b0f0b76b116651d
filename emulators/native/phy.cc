#include "phy.h"

#include "fcs.h"

using wire::RadioMode;

namespace {

constexpr uint64_t kCrystalStartNs = 360'000;
constexpr uint64_t kRampUpNs = 1000 * PHY_RAMP_UP_US;
constexpr uint64_t kRxToTxNs = 1000 * PHY_RX_TO_TX_US;
constexpr uint64_t kTxDisableNs = 21'000;
constexpr uint64_t kRxChainDelayNs = 1000 * PHY_RX_DELAY_US;
constexpr uint32_t kCcaNs = 1000 * PHY_CCA_US;
constexpr uint64_t kByteNs = 1000 * PHY_BYTE_US, kSyncHeaderNs = 5 * kByteNs;
constexpr int kEnergyFloorDbm = -92, kLqiScale = 4;

uint64_t AirtimeNs(size_t psdu_bytes) {
    return 1000 * PHY_HEADER_US + psdu_bytes * kByteNs;
}

int Rounded(float dbm, int least) {
    return std::max(least, std::min(int(dbm + 1000.5f) - 1000, 0));
}

void CheckLength(Bytes psdu) {
    if (psdu.size() > PHY_MAX_PSDU_BYTES) {
        throw std::runtime_error("a frame is too long");
    }
}

} // namespace

[[gnu::always_inline]] inline void Phy::Tune(RadioMode mode) {
    if (outgoing_ends_ns_ > shared_->now_ns) [[unlikely]] {
        outgoing_ends_ns_ = 0;
        uplink_->Request(node_, shared_->now_ns, wire::CutFrame{}, 1);
    }
    if (mode != RadioMode::Off && mode != RadioMode::RxIdle) {
        TellIfOff();
    }
    is_off_untold_ = mode == RadioMode::Off;
    if (mode != RadioMode::Off) {
        uplink_->Send(node_, shared_->now_ns, wire::Tune{mode, channel_});
    }
}

inline void Phy::Finish() {
    Tune(RadioMode::Off);
    Enter(State::Done, wire::kNeverNs);
}

void Phy::Reset() {
    Finish();
    TellIfOff();
    *this = Phy(node_, *shared_, *uplink_);
}

inline void Phy::NeedCrystal() {
    if (state_ == State::Off) { // an open console keeps the crystal running
        crystal_stable_ns_ = shared_->now_ns + (shared_->console_is_open ? 0 : kCrystalStartNs);
    }
}

[[gnu::always_inline]] inline void Phy::RampUp() {
    bool is_to_transmit = command_ == Command::Transmit || command_ == Command::Acknowledge;
    bool is_for_frame = command_ == Command::Transmit || command_ == Command::AssessAndTransmit;
    Tune(is_to_transmit ? RadioMode::TxIdle : RadioMode::RxIdle);
    Enter(is_to_transmit ? State::TxRamp : State::RxRamp, shared_->now_ns + kRampUpNs);
    if (is_for_frame) {
        firmware_->on_transmitting(outgoing_.data());
    }
}

[[gnu::always_inline]] inline void Phy::Begin(Command command, uint8_t channel) {
    NeedCrystal();
    command_ = command;
    channel_ = channel;
    if (shared_->now_ns < crystal_stable_ns_) {
        Enter(State::Waiting, crystal_stable_ns_);
    } else {
        RampUp();
    }
}

void Phy::Measure() {
    uplink_->Request(node_, shared_->now_ns, wire::Measure{kCcaNs}, kCcaNs);
    Enter(State::Measuring, shared_->now_ns + kCcaNs);
}

bool Phy::IsChannelBusy() const {
    bool energy = measured_.energy_dbm > settings_.cca_threshold_dbm, carrier = measured_.carrier;
    switch (settings_.cca_mode) {
    case PHY_CCA_CARRIER:
        return carrier;
    case PHY_CCA_CARRIER_AND_ENERGY:
        return carrier && energy;
    case PHY_CCA_CARRIER_OR_ENERGY:
        return carrier || energy;
    default:
        return energy;
    }
}

void Phy::EndMeasurement() {
    if (command_ == Command::Measure) {
        peak_dbm_ = Rounded(measured_.energy_dbm, peak_dbm_);
        if (periods_left_-- > 1) {
            Measure();
            return;
        }
        Finish();
        firmware_->on_energy(int8_t(peak_dbm_));
    } else if (IsChannelBusy()) {
        Finish();
        firmware_->on_channel_busy();
    } else {
        Tune(RadioMode::TxIdle);
        Enter(State::TxRamp, shared_->now_ns + kRxToTxNs);
    }
}

inline void Phy::EndReception() {
    Finish();
    if (!incoming_is_intact_ || incoming_length_ < 2) {
        Listen(channel_);
        return;
    }
    int lqi = (Rounded(incoming_dbm_, kEnergyFloorDbm) - kEnergyFloorDbm) * kLqiScale;
    firmware_->on_received(incoming_.data(), incoming_length_, int8_t(Rounded(incoming_dbm_, -127)),
                           uint8_t(std::min(lqi, 255)));
}

void Phy::Send() {
    std::span psdu(outgoing_.data(), outgoing_length_);
    FillInFcs(psdu);
    uplink_->Request(node_, shared_->now_ns, wire::Transmit{phy_power_level_dbm(settings_.tx_power_dbm)}, 1,
                     psdu);
    outgoing_ends_ns_ = shared_->now_ns + AirtimeNs(psdu.size());
    Enter(State::Sending, outgoing_ends_ns_ + kTxDisableNs);
}

void Phy::RunEvent() {
    if (state_ == State::RxRamp && command_ == Command::Listen) {
        Tune(RadioMode::Listen);
        state_ = State::Listening;
    } else if (state_ == State::Receiving) {
        EndReception();
    } else if (state_ == State::Waiting) {
        RampUp();
    } else if (state_ == State::RxRamp) {
        Measure();
    } else if (state_ == State::Measuring) {
        EndMeasurement();
    } else if (state_ == State::TxRamp) {
        Send();
    } else {
        Finish();
        firmware_->on_transmitted();
    }
}

inline void Phy::AwaitFrameEnd(Bytes psdu) {
    incoming_length_ = uint8_t(psdu.size());
    Enter(State::Receiving, incoming_start_ns_ + AirtimeNs(psdu.size()));
    CopyBytes(psdu, incoming_.data());
}

void Phy::StartFrame(uint64_t start_ns, float rssi_dbm, Bytes psdu) {
    CheckLength(psdu);
    if (state_ == State::Listening) {
        incoming_dbm_ = rssi_dbm;
        incoming_start_ns_ = start_ns + kRxChainDelayNs;
        AwaitFrameEnd(psdu);
    }
}

void Phy::AmendFrame(Bytes psdu) {
    CheckLength(psdu);
    if (state_ == State::Receiving) {
        AwaitFrameEnd(psdu);
    }
}

void Phy::Sleep() {
    if (state_ != State::Off) {
        Finish();
        state_ = State::Off;
    }
}

void Phy::WarmUp() {
    NeedCrystal();
    Finish();
}

void Phy::Listen(uint8_t channel) {
    if (state_ == State::Off || state_ == State::Done || command_ != Command::Listen || channel != channel_) {
        Begin(Command::Listen, channel);
    }
}

const uint8_t* Phy::Incoming() const {
    bool has_header = state_ == State::Receiving && shared_->now_ns >= incoming_start_ns_ + kSyncHeaderNs;
    return has_header ? incoming_.data() : nullptr;
}

void Phy::Transmit(Bytes psdu, uint8_t channel, bool assesses_channel) {
    CopyBytes(psdu, outgoing_.data());
    outgoing_length_ = uint8_t(psdu.size());
    Begin(assesses_channel ? Command::AssessAndTransmit : Command::Transmit, channel);
}

uint8_t* Phy::Acknowledge(Bytes psdu) {
    CopyBytes(psdu, outgoing_.data());
    outgoing_length_ = uint8_t(psdu.size());
    command_ = Command::Acknowledge;
    Enter(State::Waiting, shared_->now_ns + 1000 * PHY_TURNAROUND_US - kRxChainDelayNs - kRampUpNs);
    return outgoing_.data();
}

void Phy::MeasureEnergy(uint8_t channel, uint32_t duration_us) {
    periods_left_ = duration_us / PHY_CCA_US;
    peak_dbm_ = kEnergyFloorDbm;
    Begin(Command::Measure, channel);
}
