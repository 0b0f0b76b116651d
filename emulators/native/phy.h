#pragma once

#include <array>

#include "platforms/native/boundary.h"
#include "uplink.h"

// A native node's radio, with the nRF52840's timings, as nodes/platforms/nrf52840/phy.c uses the chip.
// docs/emulation.md cites them.
class Phy {
public:
    Phy(uint16_t node, native_state_t& shared, Uplink& link)
        : shared_(&shared), uplink_(&link), node_(node) {}

    void Attach(const native_node_t& firmware) { firmware_ = &firmware; }
    // Leaves it as at power-on.
    void Reset();
    void RunEvent();
    // After each event of its node.
    void TellIfOff() {
        if (is_off_untold_) {
            is_off_untold_ = false;
            uplink_->Send(node_, shared_->now_ns, wire::Tune{wire::RadioMode::Off, channel_});
        }
    }

    // From the firmware, as in nodes/platforms/phy.h
    void Configure(const phy_settings_t& settings) { settings_ = settings; }
    void Sleep();
    void WarmUp();
    void Listen(uint8_t channel);
    const uint8_t* Incoming() const;
    void Transmit(Bytes psdu, uint8_t channel, bool assesses_channel);
    uint8_t* Acknowledge(Bytes psdu);
    void MeasureEnergy(uint8_t channel, uint32_t duration_us);

    // From the air. These only leave word for an event; none runs the firmware.
    void StartFrame(uint64_t start_ns, float rssi_dbm, Bytes psdu);
    void AmendFrame(Bytes psdu);
    void EndFrame(bool is_intact) { incoming_is_intact_ = is_intact; }
    void TakeMeasurement(const wire::Measured& measured) { measured_ = measured; }

private:
    enum class Command : uint8_t { Listen, Transmit, AssessAndTransmit, Acknowledge, Measure };
    enum class State : uint8_t {
        Off,
        Done,
        Waiting,
        RxRamp,
        Listening,
        Receiving,
        Measuring,
        TxRamp,
        Sending
    };

    void Enter(State next, uint64_t until_ns) { state_ = next, shared_->due_ns[EVENT_RADIO] = until_ns; }
    void Tune(wire::RadioMode mode);
    void NeedCrystal();
    void Begin(Command command, uint8_t channel);
    void RampUp();
    void Finish();
    void Measure();
    bool IsChannelBusy() const;
    void EndMeasurement();
    void AwaitFrameEnd(Bytes psdu);
    void EndReception();
    void Send();

    native_state_t* shared_;
    Uplink* uplink_;
    const native_node_t* firmware_ = nullptr;
    uint16_t node_;
    State state_ = State::Off;
    Command command_ = Command::Listen;
    uint8_t channel_ = 0, outgoing_length_ = 0, incoming_length_ = 0;
    bool incoming_is_intact_ = false;
    bool is_off_untold_ = false; // most often it ramps up again at once, and the air need hear only of that
    float incoming_dbm_ = 0;
    uint64_t crystal_stable_ns_ = 0, incoming_start_ns_ = 0, outgoing_ends_ns_ = 0;
    std::array<uint8_t, PHY_MAX_PSDU_BYTES> incoming_{};

    phy_settings_t settings_{};
    wire::Measured measured_{};
    uint32_t periods_left_ = 0;
    int peak_dbm_ = 0;
    std::array<uint8_t, UINT8_MAX> outgoing_{}; // room for any length that a firmware can give
};
