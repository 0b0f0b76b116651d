#pragma once

#include <optional>
#include <set>

#include "channel/psdu.h"
#include "charge/ledger.h"

// Decides what one node's time was spent on, from what its radio does and what its firmware notes. Of a
// node that notes nothing it tells only what the air shows. Calls come in the order of their times.
class Bookkeeper {
public:
    explicit Bookkeeper(int power_dbm) : ledger_(power_dbm) {}

    // From the radio
    void Tune(uint64_t now_ns, wire::RadioMode mode) {
        PassUntil(now_ns);
        if (!notes_attempts_) {
            TuneWithoutNotes(now_ns);
        }
        ledger_.SetMode(mode);
    }
    void Measure(uint64_t now_ns);
    void SetTxPower(int power_dbm) { ledger_.SetSending(power_dbm, {wire::Purpose::OtherFrames}); }
    FrameUse Transmit(uint64_t now_ns, int power_dbm, Bytes psdu);
    void StartReceiving(uint64_t now_ns);
    void EndReceiving(uint64_t now_ns, Bytes psdu, const FrameUse& frame, bool is_for_me);

    // From the chip, which may be ahead of the air.
    void ChangeLoads(uint64_t now_ns, uint64_t at_ns, uint32_t combination);

    // From the firmware
    void Note(uint64_t at_ns, wire::note::Activity activity);
    void ServeFlow(uint64_t at_ns, uint16_t flow);
    void Stop(uint64_t at_ns);
    // Of the data frame that the MAC is given next, or is sending.
    void SetFrameUse(const FrameUse& frame) { frame_ = frame; }
    // The node is an end of it.
    void AddFlow(uint16_t flow) { own_flows_.insert(flow); }

    // Valid until the next call, on any bookkeeper.
    const Tally& Totals(uint64_t now_ns);
    void ReportUses(uint16_t node, std::vector<wire::PurposeTime>& rows);
    void ClearUses() { ledger_.ClearUses(); }

private:
    struct Spell {
        Use use;
        uint64_t until_ns = wire::kNeverNs;
    };

    struct Attempt {
        bool is_poll, is_retry;
    };

    void PassUntil(uint64_t time_ns) {
        if (!coming_loads_.empty()) {
            ChangeLoadsUntil(time_ns);
        }
        if (NextSpellEndNs() < time_ns) {
            EndSpellsUntil(time_ns);
        }
        ledger_.PassUntil(time_ns);
    }
    uint64_t NextSpellEndNs() const {
        return std::min(exchange_ ? exchange_->until_ns : wire::kNeverNs, waiting_.until_ns);
    }
    void ChangeLoadsUntil(uint64_t time_ns);
    void EndSpellsUntil(uint64_t time_ns);
    void BookRadio() { ledger_.BookRadio(RadioUse()); }
    void BookCore();
    void TuneWithoutNotes(uint64_t now_ns);
    void BookStaleLead(uint64_t now_ns);
    void Claim(Use use);
    void BeginAttempt(Attempt attempt);
    void EndAttempt(uint64_t at_ns, bool stays_awake);
    void BeginWork(std::optional<Use> use);
    void EndWork();
    Use RadioUse() const;
    Use CoreUse() const;
    Use FirstUse(const Attempt& attempt) const;

    Ledger ledger_;
    std::vector<std::pair<uint64_t, uint32_t>> coming_loads_;
    bool takes_notes_ = false, has_forwarded_ = false;
    bool notes_attempts_ = false; // a probe notes only what its core does

    // The radio's time goes to the first of these three that there is.
    std::optional<Spell> exchange_; // an ACK, or a frame with its wait for one
    std::optional<Attempt> attempt_;
    Spell waiting_;

    FrameUse frame_;
    Use heard_{wire::Purpose::OtherFrames};
    uint64_t off_since_ns_ = 0, lead_since_ns_ = 0;

    std::optional<Use> woken_for_;
    std::vector<std::optional<Use>> works_; // innermost last; none while the stack pre-empts a job

    std::set<uint16_t> own_flows_;
    Psdu last_psdu_;
};
