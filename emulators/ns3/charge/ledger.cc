#include "charge/ledger.h"

#include <utility>

void Tally::Add(State state, uint64_t spent_ns) {
    for (auto& [known, total_ns] : entries_) {
        if (known == state) {
            total_ns += spent_ns;
            return;
        }
    }
    entries_.emplace_back(state, spent_ns);
}

void Tally::Add(const Tally& other) {
    for (const auto& [state, spent_ns] : other.entries_) {
        Add(state, spent_ns);
    }
}

void Ledger::PassUntil(uint64_t time_ns) {
    if (time_ns <= now_ns_) {
        return;
    }
    uint64_t passed_ns = time_ns - std::exchange(now_ns_, time_ns);
    if (mode_ == wire::RadioMode::TxIdle) {
        sending_ns_ += passed_ns;
    } else if (mode_ != wire::RadioMode::Off) {
        radio_.Add({wire::Consumer::Receiver}, passed_ns);
    }
    if (loads_) {
        Tally& tally = !IsCoreAwake() ? radio_ : diverted_ ? *diverted_ : core_;
        tally.Add({wire::Consumer::Chip, 0, loads_}, passed_ns);
    }
}

void Ledger::SetMode(wire::RadioMode mode) {
    BookSending();
    mode_ = mode;
}

void Ledger::Book(Tally& open, Use use) {
    if (!open.entries().empty()) {
        accounts_[use].Add(open);
        open.Clear();
    }
}

void Ledger::BookSending() {
    if (sending_ns_) {
        accounts_[sending_use_].Add({wire::Consumer::Transmitter, power_dbm_}, std::exchange(sending_ns_, 0));
    }
}

Tally Ledger::OpenSending() const {
    Tally open;
    if (sending_ns_) {
        open.Add({wire::Consumer::Transmitter, power_dbm_}, sending_ns_);
    }
    return open;
}

void Ledger::ClearUses() {
    cleared_ = Totals();
    sending_ns_ = 0;
    radio_.Clear();
    core_.Clear();
    for (auto& [use, tally] : accounts_) {
        tally.Clear();
    }
}

Tally Ledger::Totals() const {
    Tally totals = cleared_;
    totals.Add(OpenSending());
    totals.Add(radio_);
    totals.Add(core_);
    for (const auto& [use, tally] : accounts_) {
        totals.Add(tally);
    }
    return totals;
}

void Ledger::ReportUses(uint16_t node, Use radio, Use core, std::vector<wire::PurposeTime>& rows) const {
    auto report = [&](Use use, const Tally& tally) {
        for (const auto& [state, spent_ns] : tally.entries()) {
            rows.push_back(
                {node, use.purpose, use.flow, state.consumer, state.power_dbm, state.combination, spent_ns});
        }
    };
    for (const auto& [use, tally] : accounts_) {
        report(use, tally);
    }
    report(sending_use_, OpenSending());
    report(radio, radio_);
    report(core, core_);
}
