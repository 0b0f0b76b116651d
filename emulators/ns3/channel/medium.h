#pragma once

#include "channel/culprits.h"

// Is told of each frame before any radio hears it, and after all have.
class FrameObserver {
public:
    virtual void StartFrame(Signal& frame) = 0;
    // Its header has changed while it is being sent.
    virtual void ReaddressFrame(Signal& frame) = 0;
    virtual void EndFrame(const ns3::Ptr<Signal>& frame) = 0;

protected:
    ~FrameObserver() = default;
};

// The spectrum channel. It tells signals only to the radios that are awake; one that wakes catches up.
class Medium final : public Carrier {
public:
    explicit Medium(const wire::OpenAir& settings);

    // Before the first frame.
    void SetObserver(FrameObserver& observer) { observer_ = &observer; }
    void AddRx(ns3::Ptr<ns3::SpectrumPhy> phy) override;
    // Without fading and injected attenuation.
    double MeanMilliwatts(const Signal& frame, const Radio& target) const {
        return frame.power_mw * paths_.Between(frame.origin, target.node(), frame.channel).gain;
    }

    void StartTx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) override;
    void StartInterference(const ns3::Ptr<Signal>& signal);
    void Amend(Signal& signal, Bytes psdu) override;
    void CutShort(Signal& signal) override;
    void Wake(Radio& radio) override;
    void Doze(Radio& radio) override;
    // Brings the radio table up to date.
    void RecordSleeps();

    const std::vector<ns3::Ptr<Radio>>& radios() const { return radios_; }
    const wire::OpenAir& settings() const { return settings_; }
    const Culprits& culprits() const { return culprits_; }
    const Reach& reach() const { return reach_; }
    const Paths& paths() const { return paths_; }
    Paths& paths() { return paths_; }

    void RemoveRx(ns3::Ptr<ns3::SpectrumPhy>) override { NS_FATAL_ERROR("radios stay for the whole run"); }
    std::size_t GetNDevices() const override { return 0; }
    ns3::Ptr<ns3::NetDevice> GetDevice(std::size_t) const override { return nullptr; }

    LinkEffects effects;

private:
    // Which of the lists below a node is in.
    struct Presence {
        bool is_awake = false, is_dozing = false, is_unrecorded = false;
    };

    void DismissDozers();
    void FindHearers(const Signal& signal);
    Landing LandingOf(const Signal& frame, const Radio& radio, double gain);
    void PassSleeper(Signal& frame, uint16_t node);
    void Spread(const ns3::Ptr<Signal>& signal);
    void ScheduleEnd(Signal& signal);
    void EndSignal(Signal& signal);
    void SortStrongestFirst(Signal& frame, size_t from, size_t until) const;

    const wire::OpenAir settings_;
    FrameObserver* observer_ = nullptr;
    std::vector<ns3::Ptr<Radio>> radios_;
    RecentSignals recent_;
    Paths paths_{settings_, radios_, recent_};
    Reach reach_{settings_, paths_, effects};
    Culprits culprits_{radios_, recent_, reach_};

    std::vector<ns3::Ptr<Signal>> on_air_; // in the order of their starts
    std::vector<Presence> presences_;
    std::vector<uint16_t> awake_;      // in order
    std::vector<uint16_t> dozers_;     // of those, the ones that may have gone to sleep since the last signal
    std::vector<uint16_t> unrecorded_; // whose sleep the radio table may lack

    std::vector<std::pair<Radio*, double>> found_; // the newest signal's hearers, with their gains
    std::vector<std::vector<Radio*>> spare_hearers_;
};
