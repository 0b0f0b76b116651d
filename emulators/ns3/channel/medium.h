#pragma once

#include <deque>
#include <map>

#include "channel/culprits.h"
#include "channel/link_effects.h"
#include "channel/propagation.h"
#include "channel/radio.h"

// Is told of each frame before any radio hears it, and after all have.
class FrameObserver {
public:
    virtual void StartFrame(Signal& frame) = 0;
    // Its header has changed while it is being sent.
    virtual void ReaddressFrame(Signal& frame) = 0;
    virtual void EndFrame(ns3::Ptr<Signal> frame) = 0;

protected:
    ~FrameObserver() = default;
};

// The spectrum channel. It keeps each sender's path losses, so a frame costs only the radios that it reaches.
class Medium : public Carrier {
public:
    struct Quality {
        double loss_db; // infinite for a pair that hears nothing of each other
        float delivery_ratio = 1;
    };

    explicit Medium(const wire::OpenAir& settings);

    // Before the first frame.
    void SetObserver(FrameObserver& observer) { observer_ = &observer; }
    void AddRx(ns3::Ptr<ns3::SpectrumPhy> phy) override;
    void AddLinkStates(const std::vector<wire::LinkState>& states);
    void Move(uint16_t node, wire::Move move);
    Quality QualityOf(const Radio& source, const Radio& target, int channel) const;
    // Without fading and injected attenuation.
    double MeanMilliwatts(const Signal& frame, const Radio& target) const {
        return frame.power_mw * FromDb(-QualityOf(*frame.sender, target, frame.channel).loss_db);
    }
    // The nodes to which `links` or a trace has a link from this one, in order.
    std::vector<uint16_t> ListedTargets(uint16_t source) const;

    void StartTx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) override;
    void StartInterference(ns3::Ptr<Signal> signal, const std::vector<double>& gains);
    void Amend(ns3::Ptr<Signal> signal, Bytes psdu) override;
    void CutShort(Signal& signal) override;

    // Differs from its last value if a node may have moved since.
    uint64_t Layout() { return layout_ += moving_; }
    const std::vector<ns3::Ptr<Radio>>& radios() const { return radios_; }
    const wire::OpenAir& settings() const { return settings_; }
    const Culprits& culprits() const { return culprits_; }
    const Propagation& propagation() const { return propagation_; }

    void RemoveRx(ns3::Ptr<ns3::SpectrumPhy>) override { NS_FATAL_ERROR("radios stay for the whole run"); }
    std::size_t GetNDevices() const override { return 0; }
    ns3::Ptr<ns3::NetDevice> GetDevice(std::size_t) const override { return nullptr; }

    LinkEffects effects;

private:
    struct Path {
        Radio* target;
        double gain;
        double least_power_mw; // what the sender needs to rise above the target's floor
        float delivery_ratio;
    };

    struct Paths {
        int channel = 0; // 0: they are out of date
        uint64_t layout = 0;
        std::vector<Path> strongest_first;
    };

    void ApplyDueLinkStates();
    const std::vector<Path>& PathsFrom(const Radio& source, int channel);
    void ApplyPath(Signal& signal, const Path& path);
    void EndSignal(ns3::Ptr<Signal> signal);

    const wire::OpenAir settings_;
    const Propagation propagation_;
    FrameObserver* observer_ = nullptr;
    std::vector<ns3::Ptr<Radio>> radios_;
    Culprits culprits_{radios_};
    std::vector<Paths> paths_;
    std::map<std::tuple<uint16_t, uint16_t, int>, Quality> links_;
    std::deque<wire::LinkState> coming_states_;
    uint64_t layout_ = 0, moving_ = 0;
};
