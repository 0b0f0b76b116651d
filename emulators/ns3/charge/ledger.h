#pragma once

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "charge/use.h"

// How long each state lasted.
class Tally {
public:
    struct State {
        bool operator==(const State&) const = default;

        wire::Consumer consumer;
        int8_t power_dbm = 0;
        uint32_t combination = 0;
    };

    void Add(State state, uint64_t spent_ns);
    void Clear() { entries_.clear(); }
    const std::vector<std::pair<State, uint64_t>>& entries() const { return entries_; }

private:
    std::vector<std::pair<State, uint64_t>> entries_;
};

// One node's time, by state and by use. Often only what comes next tells the use, so time stays open until
// it is booked. Each nanosecond is booked once, which is why the uses add up to the totals.
class Ledger {
public:
    explicit Ledger(int power_dbm) : power_dbm_(int8_t(power_dbm)) {}

    void PassUntil(uint64_t time_ns) {
        if (time_ns <= now_ns_) {
            return;
        }
        uint64_t passed_ns = time_ns - std::exchange(now_ns_, time_ns);
        if (mode_ == wire::RadioMode::TxIdle) {
            sending_ns_ += passed_ns;
        } else if (mode_ != wire::RadioMode::Off) {
            receiving_ns_ += passed_ns;
        }
        if (loads_) {
            AddChipTime(passed_ns);
        }
    }
    void SetLoads(uint32_t combination) { loads_ = combination; }
    void SetMode(wire::RadioMode mode) {
        if (sending_ns_) {
            BookSending();
        }
        mode_ = mode;
    }
    // Also for the ramp-up that is under way.
    void SetSending(int power_dbm, Use use) { power_dbm_ = int8_t(power_dbm), sending_use_ = use; }

    // The receiver's open time, and the chip's while its core slept.
    void BookRadio(Use use) {
        received_ns_ += receiving_ns_;
        if (!use.flow) {
            receiving_ns_for_.at(size_t(use.purpose)) += receiving_ns_;
        } else if (receiving_ns_) {
            Book(use, {wire::Consumer::Receiver}, receiving_ns_);
        }
        receiving_ns_ = 0;
        Book(asleep_, use);
    }
    // The chip's open time while its core was awake.
    void BookCore(Use use) { Book(awake_, use); }
    // Apart from the open time, for work that interrupts other work.
    void DivertCore(std::optional<Use> use) { diverted_ = use; }

    bool IsCoreAwake() const { return loads_ >> int(wire::Load::Cpu) & 1; }
    wire::RadioMode mode() const { return mode_; }

    // Forgets the uses so far, and keeps the totals.
    void ClearUses();
    // Valid until the next call, on any ledger.
    const Tally& Totals() const;
    // Open time counts for the given uses, and stays open.
    void ReportUses(uint16_t node, Use radio, Use core, std::vector<wire::PurposeTime>& rows);

private:
    struct Account {
        uint64_t key; // sorts by use
        uint64_t spent_ns;
        Use use;
        Tally::State state;
    };

    void AddChipTime(uint64_t passed_ns);
    void Book(Use use, Tally::State state, uint64_t spent_ns);
    void Book(Tally& open, Use use) {
        for (const auto& [state, spent_ns] : open.entries()) {
            Book(use, state, spent_ns);
        }
        open.Clear();
    }
    void BookSending();

    uint64_t now_ns_ = 0;
    uint64_t sending_ns_ = 0, receiving_ns_ = 0; // open
    uint64_t received_ns_ = 0;                   // booked, ever
    uint32_t loads_ = 0;
    wire::RadioMode mode_ = wire::RadioMode::Off;
    int8_t power_dbm_;
    uint32_t last_account_ = 0;
    Use sending_use_{wire::Purpose::OtherFrames};
    // Booked, by purpose. It is the commonest entry, and reaches the accounts only for a report.
    std::array<uint64_t, size_t(wire::Purpose::Unclaimed) + 1> receiving_ns_for_{};
    std::vector<Account> accounts_; // in the order of their keys
    Tally asleep_, awake_;          // the chip's open time, by what its core did
    std::optional<Use> diverted_;
    Tally totals_; // of the chip, and of the transmitter as far as it is booked
};
