#include "reports/sampler.h"

#include <cmath>

#include "channel/radio.h"

void Sampler::Add(const Medium& medium, uint64_t now_ns) {
    node_count_ = medium.radios().size();
    times_ns_.push_back(now_ns);
    for (const auto& radio : medium.radios()) {
        uint16_t node = radio->node();
        Put(wire::Meter::Retries, 0, node, double(radio->counts().retries));
        const Tally& totals = radio->bookkeeper().Totals(now_ns);
        for (const auto& [state, spent_ns] : totals.entries()) {
            if (state.consumer == wire::Consumer::Receiver) {
                Put(wire::Meter::Receiving, 0, node, double(spent_ns));
            } else if (state.consumer == wire::Consumer::Transmitter) {
                Put(wire::Meter::Sending, uint8_t(state.power_dbm), node, double(spent_ns));
            } else {
                Put(wire::Meter::Loads, state.combination, node, double(spent_ns));
            }
        }
    }
}

bool Sampler::Take(const Received& answer) {
    if (answer.kind == wire::Kind::CpuTimes) {
        for (const wire::CpuTime& core : Rows<wire::CpuTime>(answer.body)) {
            Put(wire::Meter::Busy, 0, core.node, double(core.busy_ns));
        }
    } else if (answer.kind == wire::Kind::DeviceCharge) {
        auto charge = answer.As<wire::DeviceCharge>();
        Put(wire::Meter::Device, charge.device, charge.node, charge.charge_uc);
    } else {
        return answer.kind == wire::Kind::WireCounts;
    }
    return true;
}

void Sampler::Flush(Link& controller) {
    if (times_ns_.empty()) {
        return;
    }
    for (const auto& [key, _] : columns_) {
        controller.Send(0, times_ns_.back(), wire::Totals{key.first, key.second}, AsBytes(Column(key)));
    }
    controller.Send(0, times_ns_.back(), wire::Sampled{}, AsBytes(times_ns_));
    columns_.clear();
    times_ns_.clear();
}

std::vector<double>& Sampler::Column(Key key) {
    std::vector<double>& column = columns_[key];
    column.resize(times_ns_.size() * node_count_, key.first == wire::Meter::Busy ? NAN : 0);
    return column;
}

void Sampler::Put(wire::Meter meter, uint32_t key, uint16_t node, double amount) {
    Column({meter, key}).at((times_ns_.size() - 1) * node_count_ + node) = amount;
}
