#include "channel/radio.h"

#include <ns3/constant-velocity-mobility-model.h>

#include "channel/draws.h"
#include "channel/error_curve.h"
#include "channel/frame_kinds.h"
#include "channel/recorder.h"
#include "node_host.h"

using wire::Fate;
using wire::RadioMode;

namespace {

// The lowest value that a radio's RSSI register can hold.
const double kSilenceMilliwatts = FromDb(-127);

} // namespace

Radio::Radio(uint16_t node, const wire::AddRadio& settings, NodeHost& host, Carrier& medium,
             Recorder& recorder)
    : node_(node), settings_(settings), noise_mw_(NoiseMilliwatts(settings.sensitivity_dbm)),
      sensitivity_mw_(FromDb(settings.sensitivity_dbm)), host_(host), medium_(medium), recorder_(recorder),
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
        recorder_.AddSwitch(NowNs(), node_, true);
    }
    off_since_ns_ = mode_ == RadioMode::Off ? off_since_ns_ : NowNs();
    mode_ = mode;
    channel_ = mode == RadioMode::Off ? channel_ : channel;
}

void Radio::Transmit(int power_dbm, Bytes psdu) {
    FrameUse use = bookkeeper_.Transmit(NowNs(), power_dbm, psdu); // first: the ramp-up is this frame's
    Tune(RadioMode::TxIdle, channel_);
    transmission_ = NewSignal(FrameSpectrum(channel_), power_dbm, AirtimeNs(psdu.size()));
    transmission_->channel = channel_;
    transmission_->psdu.assign(psdu.begin(), psdu.end());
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
    medium_.Amend(transmission_, psdu);
}

void Radio::CutFrame() {
    if (transmission_) {
        medium_.CutShort(*transmission_);
        transmission_ = nullptr;
    }
}

void Radio::Measure(uint64_t duration_ns) {
    bookkeeper_.Measure(NowNs());
    Account();
    if (measurement_) {
        ns3::Simulator::Remove(measurement_->end);
    }
    measurement_ = Measurement{
        NowNs(), ns3::Simulator::Schedule(ns3::TimeStep(duration_ns), &Radio::EndMeasurement, this)};
    accounted_ns_ = NowNs();
}

void Radio::EndMeasurement() {
    Account();
    double mean_mw = measurement_->energy_mw_ns / double(NowNs() - measurement_->start_ns);
    float energy_dbm = float(ToDb(std::max(mean_mw, kSilenceMilliwatts)));
    host_.link.Send(node_, NowNs(), wire::Measured{energy_dbm, measurement_->carrier});
    host_.ExpectEventAt(NowNs());
    measurement_.reset();
}

void Radio::WatchEnergy(int channel) {
    watched_channel_ = channel;
    TellEnergy();
}

void Radio::TellEnergy() {
    if (watched_channel_ == 0) {
        return;
    }
    double total_mw = noise_mw_ + MilliwattsOn(watched_channel_, nullptr);
    if (std::exchange(told_mw_, total_mw) != total_mw) {
        host_.link.Send(node_, NowNs(), wire::EnergyChanged{total_mw});
    }
}

void Radio::StartRx(ns3::Ptr<ns3::SpectrumSignalParameters> parameters) {
    auto& signal = static_cast<Signal&>(*parameters);
    Account();
    heard_.push_back({&signal, signal.gain});
    TellEnergy();
    if (!signal.sender || (mode_ == RadioMode::Off && signal.addressee != node_)) {
        return;
    }
    if (signal.is_broadcast && channel_ != signal.channel) {
        return;
    }
    double power_mw = signal.power_mw * signal.gain;
    bool is_tuned = mode_ != RadioMode::Off && channel_ == signal.channel;
    double sinr = power_mw / (noise_mw_ + (is_tuned ? OthersMilliwatts(&signal) : 0));
    if (power_mw < kLockSinr * noise_mw_) {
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
        reception_ = Reception{&signal, power_mw, signal.doom, sinr, Blame(&signal)};
        accounted_ns_ = signal.start_ns;
        bookkeeper_.StartReceiving(NowNs());
        host_.link.Send(node_, signal.start_ns, wire::FrameStart{float(ToDb(power_mw))}, signal.psdu);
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
    std::erase_if(heard_, [&](const Heard& heard) { return heard.signal == &signal; });
    TellEnergy();
}

void Radio::EndFrame(const Signal& signal) {
    if (ns3::PeekPointer(transmission_) == &signal) {
        transmission_ = nullptr;
    }
    if (signal.sender == this && !signal.psdu.empty() && !IsAck(signal.psdu)) { // its bytes are certain now
        counts_.frames++;
        counts_.retries += last_psdu_ == signal.psdu;
        counts_.polls += IsPoll(signal.psdu);
        last_psdu_ = signal.psdu;
    }
    if (!reception_ || reception_->signal != &signal) {
        return;
    }
    Account();
    double draw =
        DrawUniform({kBitErrors, signal.sender->settings().seed, settings_.seed, signal.sender_count});
    Fate fate = reception_->doom;
    if (signal.is_cut_short) {
        fate = Fate::RadioOff;
    } else if (draw >= reception_->success_rate) {
        // The same draw tells whether noise alone would have done it.
        double alone = SuccessRate(reception_->power_mw / noise_mw_, uint32_t(8 * signal.psdu.size()));
        fate = draw >= alone ? Fate::TooWeak : reception_->blame;
    } else if (fate == Fate::Delivered) {
        last_heard_ = {signal.sender->node(), signal.number};
    }
    bool is_for_me = fate == Fate::Delivered && (signal.is_broadcast || signal.addressee == node_);
    bookkeeper_.EndReceiving(NowNs(), signal.psdu, signal.use, is_for_me);
    host_.link.Send(node_, NowNs(), wire::FrameEnd{fate == Fate::Delivered});
    StopReceiving(fate);
    mode_ = RadioMode::RxIdle;
}

double Radio::MilliwattsOn(int channel, const Signal* except) const {
    double total_mw = 0;
    for (const Heard& heard : heard_) {
        total_mw += heard.signal == except ? 0 : heard.signal->InBandMilliwatts(channel) * heard.gain;
    }
    return total_mw;
}

// Whichever is stronger just now: the other frames, or the rest.
Fate Radio::Blame(const Signal* except) const {
    double frames_lead_mw = 0;
    for (const auto& [signal, gain] : heard_) {
        frames_lead_mw +=
            signal == except ? 0 : (signal->sender ? gain : -gain) * signal->InBandMilliwatts(channel_);
    }
    return frames_lead_mw >= 0 ? Fate::Collided : Fate::Interfered;
}

// Call this before anything changes what the radio hears: all was constant since the last call.
void Radio::Account() {
    if (!reception_ && !measurement_) {
        return;
    }
    uint64_t from_ns = std::exchange(accounted_ns_, NowNs());
    if (from_ns == accounted_ns_) {
        return;
    }
    if (reception_) {
        ScoreReception(from_ns, accounted_ns_);
    }
    if (measurement_) {
        measurement_->energy_mw_ns += OthersMilliwatts(nullptr) * double(accounted_ns_ - from_ns);
        for (const auto& [signal, gain] : heard_) {
            measurement_->carrier |=
                signal->channel == channel_ && signal->power_mw * gain >= sensitivity_mw_;
        }
    }
}

void Radio::ScoreReception(uint64_t from_ns, uint64_t to_ns) {
    double sinr = reception_->power_mw / (noise_mw_ + OthersMilliwatts(reception_->signal));
    if (sinr < reception_->worst_sinr) {
        reception_->worst_sinr = sinr;
        reception_->blame = Blame(reception_->signal);
    }
    uint64_t psdu_ns = reception_->signal->start_ns + kHeaderNs;
    if (from_ns < psdu_ns && sinr < kLockSinr) {
        reception_->success_rate = 0;
    }
    auto bits_until = [&](uint64_t at_ns) { return at_ns > psdu_ns ? (at_ns - psdu_ns) / kBitNs : 0; };
    reception_->success_rate *= SuccessRate(sinr, uint32_t(bits_until(to_ns) - bits_until(from_ns)));
}

void Radio::StopReceiving(Fate fate) {
    Record(*reception_->signal, fate, reception_->power_mw, reception_->worst_sinr);
    reception_.reset();
}

void Radio::Record(Signal& signal, Fate fate, double power_mw, double sinr) {
    if (signal.awaits_proof || signal.MayBeFor(node_)) {
        signal.outcomes.push_back({node_, fate, power_mw, sinr});
    }
}
