#pragma once

#include <ns3/event-id.h>
#include <ns3/mobility-model.h>
#include <ns3/net-device.h>
#include <ns3/spectrum-channel.h>
#include <ns3/spectrum-phy.h>

#include <optional>

#include "channel/error_curve.h"
#include "channel/frame_signal.h"
#include "channel/propagation.h"
#include "channel/repeats.h"
#include "charge/bookkeeper.h"

class NodeHost;
class Recorder;

// What a radio sends into.
class Carrier : public ns3::SpectrumChannel {
public:
    // The rest of the frame differs from what the sender first gave.
    virtual void Amend(Signal& signal, Bytes psdu) = 0;
    // The sender stopped before the frame's end.
    virtual void CutShort(Signal& signal) = 0;
    // The radio needs to know the signals from now on.
    virtual void Wake(Radio& radio) = 0;
    // It may no longer need to.
    virtual void Doze(Radio& radio) = 0;
};

// One node's radio, as the air sees it. Its chip's model decides when it listens; this decides what it gets.
class Radio final : public ns3::SpectrumPhy {
public:
    // The frame that an ACK would answer.
    struct LastHeard {
        uint16_t sender = wire::kNoNode;
        uint32_t number = 0;
    };

    Radio(uint16_t node, const wire::AddRadio& settings, NodeHost& host, Carrier& medium, Recorder& recorder);

    void Tune(wire::RadioMode mode, int channel);
    void Transmit(int power_dbm, Bytes psdu);
    void AmendFrame(Bytes psdu);
    void CutFrame();
    void SetTxPower(int power_dbm) { bookkeeper_.SetTxPower(power_dbm); }
    void SetDelimiter(uint8_t delimiter) { delimiter_ = delimiter; }
    void Measure(uint64_t duration_ns);
    void WatchEnergy(int channel);

    void StartRx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) override;
    // Decides what becomes of a frame that starts now. A radio that sleeps is told only this.
    void Meet(Signal& frame, const Landing& landing);
    void PassOnAmendment(const Signal& signal, bool ends_sooner);
    void ForgetSignal(const Signal& signal);
    void EndRx(const Signal& signal);
    void EndTx(const Signal& frame);

    // On waking, it forgets what it heard and is told of the signals that are under way.
    void ForgetSignals() { heard_.clear(), interferers_heard_ = 0; }
    void Hear(const Signal& signal, double gain) {
        heard_.push_back({&signal, gain, signal.InBandMilliwatts(channel_) * gain});
        interferers_heard_ += !signal.sender;
    }
    // What a signal will look at.
    void Prefetch() const {
        __builtin_prefetch(&mode_), __builtin_prefetch(&reception_), __builtin_prefetch(&measurement_);
    }
    bool IsAwake() const { return mode_ != wire::RadioMode::Off || watched_channel_ || measurement_; }
    uint64_t OnForNs() const { return mode_ == wire::RadioMode::Off ? 0 : NowNs() - on_since_ns_; }

    uint16_t node() const { return node_; }
    const wire::AddRadio& settings() const { return settings_; }
    Place place() const { return {mobility_->GetPosition(), settings_.seed}; }
    double noise_mw() const { return noise_mw_; }
    NodeHost& host() const { return host_; }
    int channel() const { return channel_; }
    LastHeard last_heard() const { return last_heard_; }
    // Its time is the bookkeeper's to add.
    wire::RadioTime counts() const { return counts_; }
    Bookkeeper& bookkeeper() { return bookkeeper_; }
    // Records that it is off, once it has been for longer than a turnaround.
    void RecordSleep();
    bool HasUnrecordedSleep() const { return is_recorded_on_ && mode_ == wire::RadioMode::Off; }

    ns3::Ptr<ns3::MobilityModel> GetMobility() const override { return mobility_; }
    void SetMobility(ns3::Ptr<ns3::MobilityModel> mobility) override { mobility_ = mobility; }
    ns3::Ptr<const ns3::SpectrumModel> GetRxSpectrumModel() const override;
    ns3::Ptr<ns3::Object> GetAntenna() const override { return nullptr; }
    ns3::Ptr<ns3::NetDevice> GetDevice() const override { return nullptr; }
    void SetDevice(ns3::Ptr<ns3::NetDevice>) override {}
    void SetChannel(ns3::Ptr<ns3::SpectrumChannel>) override {}

private:
    struct Heard {
        const Signal* signal;
        double gain;
        double milliwatts; // on the radio's channel
    };

    struct Reception {
        Signal* signal;
        double power_mw;
        double others_mw;
        double worst_sinr;
        Landing landing;
        wire::Fate blame; // for that worst moment
        bool has_lost_header = false;
    };

    struct Measurement {
        uint64_t start_ns;
        ns3::EventId end;
        double energy_mw_ns = 0;
        bool carrier = false;
    };

    // The order of a sum shows in its last bit, so each is taken in the order of the signals' starts.
    double OthersMilliwatts(const Signal* except) const;
    void ChangeChannel(int channel);
    void TellEnergy() {
        if (watched_channel_) {
            TellWatchedEnergy();
        }
    }
    void TellWatchedEnergy();
    wire::Fate Blame(const Signal* except) const {
        return interferers_heard_ && !DoFramesLead(except) ? wire::Fate::Interfered : wire::Fate::Collided;
    }
    bool DoFramesLead(const Signal* except) const;
    // Call this before anything changes what the radio hears: all was constant since the last call.
    void Account() {
        if ((reception_ || measurement_) && accounted_ns_ != NowNs()) {
            AccountSince(std::exchange(accounted_ns_, NowNs()));
        }
    }
    void AccountSince(uint64_t from_ns);
    void ScoreReception(uint64_t from_ns, uint64_t to_ns);
    void EndMeasurement();
    void EndReception();
    wire::Fate FateOfReception() const;
    void StopReceiving(wire::Fate fate);
    bool HasOutcomeIn(const Signal& frame) const { return frame.awaits_proof || frame.MayBeFor(node_); }
    void Record(Signal& signal, wire::Fate fate, double power_mw, double sinr,
                uint16_t doomed_by = wire::kNoNode);

    // What each signal within reach looks at comes first, to share cache lines.
    const uint16_t node_;
    wire::RadioMode mode_ = wire::RadioMode::Off;
    uint8_t delimiter_ = kStandardDelimiter;
    int channel_ = kFirstChannel;
    int watched_channel_ = 0;
    uint16_t interferers_heard_ = 0;
    bool is_recorded_on_ = false;
    const double noise_mw_;
    std::vector<Heard> heard_;
    uint64_t accounted_ns_ = 0;
    std::optional<Reception> reception_;
    std::optional<Measurement> measurement_;
    std::vector<Stretch> stretches_; // of the reception, as far as they can have errors

    NodeHost& host_;
    Carrier& medium_;
    ns3::Ptr<Signal> transmission_;
    LastHeard last_heard_;
    uint64_t on_since_ns_ = 0, off_since_ns_ = 0;
    const wire::AddRadio settings_;
    Bookkeeper bookkeeper_{settings_.tx_power_dbm};

    const double sensitivity_mw_;
    Recorder& recorder_;
    ns3::Ptr<ns3::MobilityModel> mobility_;
    double told_mw_ = 0;
    uint64_t frames_sent_ = 0;
    wire::RadioTime counts_{};
    Repeats repeats_;
};
