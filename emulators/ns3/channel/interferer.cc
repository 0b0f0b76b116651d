#include "channel/interferer.h"

#include "channel/draws.h"

using wire::Emitter;

namespace {

// Bluetooth Core 5.4, volume 2, part B, 2.2.3 and 6.5.4: a slot, and a full DH1 packet in it.
constexpr uint64_t kSlotNs = 625'000, kPacketNs = 366'000;

// A jammer's signal is renewed this often, so that it follows nodes that move.
constexpr uint64_t kJamPieceNs = 50'000'000;

} // namespace

Interferer::Interferer(Medium& medium, const wire::AddInterferer& settings, Bytes path_losses_db,
                       std::span<const float> readings_dbm)
    : medium_(medium), settings_(settings), readings_dbm_(readings_dbm),
      path_losses_db_(Rows<float>(path_losses_db)) {}

void Interferer::StartAt(uint64_t time_ns) {
    start_ns_ = time_ns;
    EmitAt(time_ns + (settings_.emitter == Emitter::Wifi ? WifiGapNs() : 0));
}

void Interferer::EmitAt(uint64_t time_ns) {
    if (time_ns < settings_.end_ns) {
        ns3::Simulator::Schedule(ns3::TimeStep(time_ns - NowNs()), &Interferer::Emit,
                                 ns3::Ptr<Interferer>(this));
    }
}

void Interferer::Emit() {
    uint64_t next_in_ns = settings_.burst_ns;
    switch (settings_.emitter) {
    case Emitter::Wifi:
        Send(WifiSpectrum(settings_.number), settings_.power_dbm, settings_.burst_ns);
        next_in_ns += WifiGapNs();
        break;
    case Emitter::Bluetooth:
        if (Draw() < settings_.load) {
            Send(BluetoothSpectrum(int(Draw() * kBluetoothChannels)), settings_.power_dbm, kPacketNs);
        }
        next_in_ns = kSlotNs;
        break;
    case Emitter::Jammer:
        Send(JammerSpectrum(settings_.channels), settings_.power_dbm, next_in_ns = kJamPieceNs);
        break;
    case Emitter::NoiseTrace:
        float reading_dbm = readings_dbm_[(NowNs() - start_ns_) / settings_.burst_ns % readings_dbm_.size()];
        Send(JammerSpectrum(settings_.channels), reading_dbm, settings_.burst_ns);
    }
    EmitAt(NowNs() + next_in_ns);
}

void Interferer::Send(const Spectrum& spectrum, double power_dbm, uint64_t duration_ns) {
    if (uint64_t layout = medium_.paths().Layout(); !gains_ || layout != gains_layout_) {
        gains_layout_ = layout;
        std::vector<double> gains;
        Place place{{settings_.x_m, settings_.y_m, settings_.z_m}, settings_.seed};
        for (const auto& radio : medium_.radios()) {
            bool is_placed = path_losses_db_.empty();
            double loss_db = is_placed ? medium_.paths().propagation.LossDb(place, radio->place())
                                       : path_losses_db_[radio->node()];
            gains.push_back(FromDb(-loss_db));
        }
        gains_ = std::make_shared<const std::vector<double>>(std::move(gains));
    }
    auto signal =
        ns3::Create<Signal>(spectrum, FromDb(power_dbm), std::min(duration_ns, settings_.end_ns - NowNs()));
    signal->origin = settings_.culprit;
    signal->gains = gains_;
    medium_.StartInterference(signal);
}

// Exponential, with the mean that gives the load.
uint64_t Interferer::WifiGapNs() {
    double gap_ns = -std::log(Draw()) * double(settings_.burst_ns) * (1 - settings_.load) / settings_.load;
    return uint64_t(std::min(gap_ns, double(settings_.end_ns)));
}

double Interferer::Draw() {
    return DrawUniform({kBursts, settings_.seed, start_ns_, draws_++});
}
