#include "charge/ledger.h"

#include <algorithm>

using wire::Consumer;

void Tally::Add(State state, uint64_t spent_ns) {
    for (auto& [known, total_ns] : entries_) {
        if (known == state) {
            total_ns += spent_ns;
            return;
        }
    }
    entries_.emplace_back(state, spent_ns);
}

void Ledger::AddChipTime(uint64_t passed_ns) {
    Tally::State state{Consumer::Chip, 0, loads_};
    totals_.Add(state, passed_ns);
    if (IsCoreAwake() && diverted_) {
        Book(*diverted_, state, passed_ns);
    } else {
        (IsCoreAwake() ? awake_ : asleep_).Add(state, passed_ns);
    }
}

void Ledger::Book(Use use, Tally::State state, uint64_t spent_ns) {
    uint64_t key = uint64_t(use.purpose) << 56 | uint64_t(use.flow) << 40 | uint64_t(state.consumer) << 32 |
                   uint8_t(state.power_dbm) | state.combination; // no state has both
    if (last_account_ >= accounts_.size() || accounts_[last_account_].key != key) {
        auto account = std::ranges::lower_bound(accounts_, key, {}, &Account::key);
        if (account == accounts_.end() || account->key != key) {
            account = accounts_.insert(account, {key, 0, use, state});
        }
        last_account_ = uint32_t(account - accounts_.begin());
    }
    accounts_[last_account_].spent_ns += spent_ns;
}

void Ledger::BookSending() {
    Tally::State state{Consumer::Transmitter, power_dbm_};
    totals_.Add(state, sending_ns_);
    Book(sending_use_, state, std::exchange(sending_ns_, 0));
}

void Ledger::ClearUses() {
    if (sending_ns_) {
        BookSending();
    }
    received_ns_ += std::exchange(receiving_ns_, 0);
    asleep_.Clear();
    awake_.Clear();
    receiving_ns_for_ = {};
    accounts_.clear();
}

const Tally& Ledger::Totals() const {
    static Tally totals;
    totals = totals_;
    if (sending_ns_) {
        totals.Add({Consumer::Transmitter, power_dbm_}, sending_ns_);
    }
    if (received_ns_ + receiving_ns_) {
        totals.Add({Consumer::Receiver}, received_ns_ + receiving_ns_);
    }
    return totals;
}

void Ledger::ReportUses(uint16_t node, Use radio, Use core, std::vector<wire::PurposeTime>& rows) {
    for (size_t purpose = 0; purpose < receiving_ns_for_.size(); purpose++) {
        if (uint64_t spent_ns = std::exchange(receiving_ns_for_[purpose], 0)) {
            Book({wire::Purpose(purpose)}, {Consumer::Receiver}, spent_ns);
        }
    }
    auto report = [&](Use use, Tally::State state, uint64_t spent_ns) {
        if (spent_ns) {
            rows.push_back(
                {node, use.purpose, use.flow, state.consumer, state.power_dbm, state.combination, spent_ns});
        }
    };
    for (const Account& account : accounts_) {
        report(account.use, account.state, account.spent_ns);
    }
    report(sending_use_, {Consumer::Transmitter, power_dbm_}, sending_ns_);
    report(radio, {Consumer::Receiver}, receiving_ns_);
    for (const auto& [state, spent_ns] : asleep_.entries()) {
        report(radio, state, spent_ns);
    }
    for (const auto& [state, spent_ns] : awake_.entries()) {
        report(core, state, spent_ns);
    }
}
