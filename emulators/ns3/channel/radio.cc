#include "channel/radio.h"

#include <ns3/constant-velocity-mobility-model.h>

#include "channel/draws.h"
#include "channel/frame_kinds.h"
#include "channel/recorder.h"
#include "node_host.h"

using wire::Fate;
using wire::RadioMode;

namespace {

// The lowest value that a radio's RSSI register can hold.
const double kSilenceMilliwatts = FromDb(-127);

double MilliwattsOf(int8_t power_dbm) {
    static std::array<double, 256> known_mw;
    double& power_mw = known_mw[uint8_t(power_dbm)];
    return power_mw > 0 ? power_mw : power_mw = FromDb(power_dbm);
}

} // namespace

Radio::Radio(uint16_t node, const wire::AddRadio& settings, NodeHost& host, Carrier& medium,
             Recorder& recorder)
    : node_(node), noise_mw_(NoiseMilliwatts(settings.sensitivity_dbm)), host_(host), medium_(medium),
      settings_(settings), sensitivity_mw_(FromDb(settings.sensitivity_dbm)), recorder_(recorder),
      mobility_(ns3::CreateObject<ns3::ConstantVelocityMobilityModel>()) {
    mobility_->SetPosition({settings.x_m, settings.y_m, settings.z_m});
}

ns3::Ptr<const ns3::SpectrumModel> Radio::GetRxSpectrumModel() const {
    return FrameSpectrum(channel_).psd->GetSpectrumModel();
}

void Radio::RecordSleep() {
    constexpr uint64_t kTurnaroundNs = 192'000;
    if (is_recorded_on_ && mode_ == RadioMode::Off && NowNs() - off_since_ns_ > kTurnaroundNs) {
        recorder_.AddSwitch(off_since_ns_, node_, is_recorded_on_ = false);
    }
}

void Radio::Tune(RadioMode mode, int channel) {
    Account();
    bookkeeper_.Tune(NowNs(), mode);
    if (reception_) {
        StopReceiving(mode == RadioMode::TxIdle ? Fate::Collided : Fate::RadioOff);
    }
    if (measurement_) {
        ns3::Simulator::Remove(measurement_->end);
        measurement_.reset();
    }
    CutFrame();
    RecordSleep();
    if (mode != RadioMode::Off && !std::exchange(is_recorded_on_, true)) {
        recorder_.AddSwitch(on_since_ns_ = NowNs(), node_, true);
    }
    off_since_ns_ = mode_ == RadioMode::Off ? off_since_ns_ : NowNs();
    bool stays_on = std::exchange(mode_, mode) != RadioMode::Off && mode != RadioMode::Off;
    if (mode != RadioMode::Off && channel != channel_) {
        ChangeChannel(channel);
    }
    if (mode == RadioMode::Off) {
        medium_.Doze(*this);
    } else if (!stays_on) {
        medium_.Wake(*this);
    }
}

void Radio::ChangeChannel(int channel) {
    channel_ = channel;
    for (Heard& heard : heard_) {
        heard.milliwatts = heard.signal->InBandMilliwatts(channel) * heard.gain;
    }
}

void Radio::Transmit(int power_dbm, Bytes psdu) {
    FrameUse use = bookkeeper_.Transmit(NowNs(), power_dbm, psdu); // first: the ramp-up is this frame's
    Tune(RadioMode::TxIdle, channel_);
    transmission_ =
        ns3::Create<Signal>(FrameSpectrum(channel_), MilliwattsOf(int8_t(power_dbm)), AirtimeNs(psdu.size()));
    transmission_->channel = channel_;
    transmission_->psdu = psdu;
    transmission_->addressing = Addressing(psdu);
    transmission_->origin = node_;
    transmission_->sender = this;
    transmission_->use = use;
    transmission_->sender_count = frames_sent_++;
    transmission_->delimiter = delimiter_;
    recorder_.AddFrame(transmission_);
    medium_.StartTx(transmission_);
}

void Radio::AmendFrame(Bytes psdu) {
    if (!transmission_ ||
        (psdu.size() != transmission_->psdu.size() && NowNs() >= transmission_->start_ns + kHeaderNs)) {
        throw std::runtime_error("a radio amends what it has already sent");
    }
    medium_.Amend(*transmission_, psdu);
}

void Radio::CutFrame() {
    if (transmission_) {
        medium_.CutShort(*transmission_);
        transmission_ = nullptr;
    }
}

void Radio::Measure(uint64_t duration_ns) {
    bookkeeper_.Measure(NowNs());
    medium_.Wake(*this);
    Account();
    if (measurement_) {
        ns3::Simulator::Remove(measurement_->end);
    }
    measurement_ = Measurement{
        NowNs(), ns3::Simulator::Schedule(ns3::TimeStep(duration_ns), [this] { EndMeasurement(); })};
    accounted_ns_ = NowNs();
}

void Radio::EndMeasurement() {
    Account();
    double mean_mw = measurement_->energy_mw_ns / double(NowNs() - measurement_->start_ns);
    float energy_dbm = ToReportedDb(std::max(mean_mw, kSilenceMilliwatts));
    host_.link.Send(node_, NowNs(), wire::Measured{energy_dbm, measurement_->carrier});
    host_.ExpectEventAt(NowNs());
    measurement_.reset();
    if (!IsAwake()) {
        medium_.Doze(*this);
    }
}

void Radio::WatchEnergy(int channel) {
    watched_channel_ = channel;
    IsAwake() ? medium_.Wake(*this) : medium_.Doze(*this);
    TellEnergy();
}

void Radio::TellWatchedEnergy() {
    double total_mw = 0;
    for (const Heard& heard : heard_) {
        total_mw += heard.signal->InBandMilliwatts(watched_channel_) * heard.gain;
    }
    total_mw += noise_mw_;
    if (std::exchange(told_mw_, total_mw) != total_mw) {
        host_.link.Send(node_, NowNs(), wire::EnergyChanged{total_mw});
    }
}

void Radio::StartRx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) {
    auto& signal = static_cast<Signal&>(*parameters);
    Account();
    Hear(signal, signal.landing.gain);
    if (reception_) {
        reception_->others_mw += heard_.back().milliwatts;
    }
    TellEnergy();
    if (signal.sender) {
        Meet(signal, signal.landing);
    }
}

void Radio::Meet(Signal& signal, const Landing& landing) {
    if ((mode_ == RadioMode::Off && signal.addressee != node_) ||
        (signal.is_broadcast && channel_ != signal.channel)) {
        return;
    }
    double power_mw = signal.power_mw * landing.gain;
    bool is_too_weak = power_mw < kLockSinr * noise_mw_;
    if ((is_too_weak || reception_) && !HasOutcomeIn(signal)) {
        return;
    }
    bool is_tuned = mode_ != RadioMode::Off && channel_ == signal.channel;
    double others_mw = is_tuned ? OthersMilliwatts(&signal) : 0;
    double sinr = power_mw / (noise_mw_ + others_mw);
    if (is_too_weak) {
        if (!signal.is_broadcast) {
            Record(signal, Fate::TooWeak, power_mw, sinr);
        }
    } else if (!is_tuned || mode_ == RadioMode::RxIdle || delimiter_ != signal.delimiter) {
        Record(signal, Fate::RadioOff, power_mw, sinr);
    } else if (mode_ == RadioMode::TxIdle || reception_) {
        Record(signal, Fate::Collided, power_mw, sinr);
    } else if (sinr < kLockSinr) {
        Record(signal, Blame(&signal), power_mw, sinr);
    } else {
        stretches_.clear();
        reception_ = Reception{&signal, power_mw, others_mw, sinr, landing, Blame(&signal)};
        accounted_ns_ = signal.start_ns;
        bookkeeper_.StartReceiving(NowNs());
        host_.link.Send(node_, signal.start_ns, wire::FrameStart{ToReportedDb(power_mw)}, signal.psdu);
        host_.ExpectEventAt(signal.start_ns + wire::kLookaheadNs);
    }
}

void Radio::PassOnAmendment(const Signal& signal, bool ends_sooner) {
    if (reception_ && reception_->signal == &signal) {
        host_.link.Send(node_, NowNs(), wire::FrameAmended{}, signal.PsduAsHeard());
        if (ends_sooner) {
            host_.ExpectEventAt(signal.EndNs());
        }
    }
}

void Radio::ForgetSignal(const Signal& signal) {
    Account();
    auto heard = std::ranges::find(heard_, &signal, &Heard::signal);
    if (heard != heard_.end()) {
        interferers_heard_ -= !signal.sender;
        heard_.erase(heard);
    }
    if (reception_) {
        reception_->others_mw = OthersMilliwatts(reception_->signal);
    }
    TellEnergy();
}

void Radio::EndTx(const Signal& frame) {
    if (ns3::PeekPointer(transmission_) == &frame) {
        transmission_ = nullptr;
    }
    if (!frame.psdu.empty() && !IsAck(frame.psdu)) { // its bytes are certain now
        counts_.frames++;
        counts_.retries += repeats_.Add(frame.psdu, frame.addressing.destination);
        counts_.polls += IsPoll(frame.psdu);
    }
}

void Radio::EndRx(const Signal& signal) {
    if (reception_ && reception_->signal == &signal) {
        EndReception();
    }
    ForgetSignal(signal);
}

Fate Radio::FateOfReception() const {
    const Signal& signal = *reception_->signal;
    if (signal.is_cut_short) {
        return Fate::RadioOff;
    }
    if (stretches_.empty() && !reception_->has_lost_header) {
        return reception_->landing.doom;
    }
    double draw =
        DrawUniform({kBitErrors, signal.sender->settings().seed, settings_.seed, signal.sender_count});
    if (!reception_->has_lost_header && Survives(stretches_, draw)) {
        return reception_->landing.doom;
    }
    // The same draw tells whether noise alone would have done it.
    Stretch alone{reception_->power_mw / noise_mw_, uint32_t(8 * signal.psdu.size())};
    return Survives({&alone, 1}, draw) ? reception_->blame : Fate::TooWeak;
}

void Radio::EndReception() {
    Account();
    const Signal& signal = *reception_->signal;
    Fate fate = FateOfReception();
    if (fate == Fate::Delivered) {
        last_heard_ = {signal.origin, signal.number};
    }
    bool is_for_me = fate == Fate::Delivered && (signal.is_broadcast || signal.addressee == node_);
    bookkeeper_.EndReceiving(NowNs(), signal.psdu, signal.use, is_for_me);
    host_.link.Send(node_, NowNs(), wire::FrameEnd{fate == Fate::Delivered});
    StopReceiving(fate);
    mode_ = RadioMode::RxIdle;
}

double Radio::OthersMilliwatts(const Signal* except) const {
    double total_mw = 0;
    for (const Heard& heard : heard_) {
        total_mw += heard.signal == except ? 0 : heard.milliwatts;
    }
    return total_mw;
}

// Whether the other frames are just now as strong as the rest.
bool Radio::DoFramesLead(const Signal* except) const {
    double lead_mw = 0;
    for (const Heard& heard : heard_) {
        lead_mw += heard.signal == except ? 0 : heard.signal->sender ? heard.milliwatts : -heard.milliwatts;
    }
    return lead_mw >= 0;
}

void Radio::AccountSince(uint64_t from_ns) {
    if (reception_) {
        ScoreReception(from_ns, accounted_ns_);
    }
    if (measurement_) {
        measurement_->energy_mw_ns += OthersMilliwatts(nullptr) * double(accounted_ns_ - from_ns);
        for (const auto& [signal, gain, milliwatts] : heard_) {
            measurement_->carrier |=
                signal->channel == channel_ && signal->power_mw * gain >= sensitivity_mw_;
        }
    }
}

void Radio::ScoreReception(uint64_t from_ns, uint64_t to_ns) {
    double sinr = reception_->power_mw / (noise_mw_ + reception_->others_mw);
    if (sinr < reception_->worst_sinr) {
        reception_->worst_sinr = sinr;
        reception_->blame = Blame(reception_->signal);
    }
    if (sinr > kErrorFreeSinr) {
        return;
    }
    uint64_t psdu_ns = reception_->signal->start_ns + kHeaderNs;
    reception_->has_lost_header |= from_ns < psdu_ns && sinr < kLockSinr;
    auto bits_until = [&](uint64_t at_ns) { return at_ns > psdu_ns ? (at_ns - psdu_ns) / kBitNs : 0; };
    stretches_.push_back({sinr, uint32_t(bits_until(to_ns) - bits_until(from_ns))});
}

void Radio::StopReceiving(Fate fate) {
    Record(*reception_->signal, fate, reception_->power_mw, reception_->worst_sinr,
           fate == Fate::InjectedLoss ? reception_->landing.doomed_by : wire::kNoNode);
    reception_.reset();
}

void Radio::Record(Signal& signal, Fate fate, double power_mw, double sinr, uint16_t doomed_by) {
    if (HasOutcomeIn(signal)) {
        signal.outcomes.push_back({node_, fate, {doomed_by}, power_mw, sinr});
    }
}
