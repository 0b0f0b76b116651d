#pragma once

#include <ns3/event-id.h>
#include <ns3/mobility-model.h>
#include <ns3/net-device.h>
#include <ns3/spectrum-channel.h>
#include <ns3/spectrum-phy.h>

#include <optional>

#include "channel/frame_signal.h"
#include "channel/propagation.h"
#include "charge/bookkeeper.h"

class NodeHost;
class Recorder;

// What a radio sends into.
class Carrier : public ns3::SpectrumChannel {
public:
    // The rest of the frame differs from what the sender first gave.
    virtual void Amend(ns3::Ptr<Signal> signal, Bytes psdu) = 0;
    // The sender stopped before the frame's end.
    virtual void CutShort(Signal& signal) = 0;
};

// One node's radio, as the air sees it. Its chip's model decides when it listens; this decides what it gets.
class Radio : public ns3::SpectrumPhy {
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
    void PassOnAmendment(const Signal& signal, bool ends_sooner);
    void ForgetSignal(const Signal& signal);
    void EndFrame(const Signal& signal);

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
    };

    struct Reception {
        Signal* signal;
        double power_mw;
        wire::Fate doom;
        double worst_sinr;
        wire::Fate blame; // for that worst moment
        double success_rate = 1;
    };

    struct Measurement {
        uint64_t start_ns;
        ns3::EventId end;
        double energy_mw_ns = 0;
        bool carrier = false;
    };

    double OthersMilliwatts(const Signal* except) const { return MilliwattsOn(channel_, except); }
    double MilliwattsOn(int channel, const Signal* except) const;
    void TellEnergy();
    wire::Fate Blame(const Signal* except) const;
    void Account();
    void ScoreReception(uint64_t from_ns, uint64_t to_ns);
    void EndMeasurement();
    void StopReceiving(wire::Fate fate);
    void Record(Signal& signal, wire::Fate fate, double power_mw, double sinr);

    const uint16_t node_;
    const wire::AddRadio settings_;
    const double noise_mw_, sensitivity_mw_;
    NodeHost& host_;
    Carrier& medium_;
    Recorder& recorder_;
    ns3::Ptr<ns3::MobilityModel> mobility_;

    wire::RadioMode mode_ = wire::RadioMode::Off;
    int channel_ = kFirstChannel;
    uint8_t delimiter_ = kStandardDelimiter;
    int watched_channel_ = 0;
    double told_mw_ = 0;
    std::vector<Heard> heard_;
    std::optional<Reception> reception_;
    std::optional<Measurement> measurement_;
    ns3::Ptr<Signal> transmission_;
    uint64_t frames_sent_ = 0;
    LastHeard last_heard_;

    uint64_t accounted_ns_ = 0;
    uint64_t off_since_ns_ = 0;
    bool is_recorded_on_ = false;
    wire::RadioTime counts_{};
    Bookkeeper bookkeeper_{settings_.tx_power_dbm};
    std::vector<uint8_t> last_psdu_;
};
