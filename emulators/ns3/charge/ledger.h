#pragma once

#include <map>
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
    void Add(const Tally& other);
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

    void PassUntil(uint64_t time_ns);
    void SetLoads(uint32_t combination) { loads_ = combination; }
    void SetMode(wire::RadioMode mode);
    // Also for the ramp-up that is under way.
    void SetSending(int power_dbm, Use use) { power_dbm_ = int8_t(power_dbm), sending_use_ = use; }

    // The receiver's open time, and the chip's while its core slept.
    void BookRadio(Use use) { Book(radio_, use); }
    // The chip's open time while its core was awake.
    void BookCore(Use use) { Book(core_, use); }
    // Apart from the open time, for work that interrupts other work.
    void DivertCore(const Use* use) { diverted_ = use ? &accounts_[*use] : nullptr; }

    bool IsCoreAwake() const { return loads_ >> int(wire::Load::Cpu) & 1; }
    wire::RadioMode mode() const { return mode_; }

    // Forgets the uses so far, and keeps the totals.
    void ClearUses();
    Tally Totals() const;
    // Open time counts for the given uses, and stays open.
    void ReportUses(uint16_t node, Use radio, Use core, std::vector<wire::PurposeTime>& rows) const;

private:
    void Book(Tally& open, Use use);
    void BookSending();
    Tally OpenSending() const;

    uint64_t now_ns_ = 0, sending_ns_ = 0;
    wire::RadioMode mode_ = wire::RadioMode::Off;
    uint32_t loads_ = 0;
    int8_t power_dbm_;
    Use sending_use_{wire::Purpose::OtherFrames};
    Tally radio_, core_, cleared_;
    Tally* diverted_ = nullptr;
    std::map<Use, Tally> accounts_;
};
