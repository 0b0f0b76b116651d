#pragma once

#include "channel/directory.h"
#include "channel/medium.h"

// Makes the rows of the frames table. Whom a frame to a short address was for may show only later, in its ACK
// or in that of a retry, so its row waits for that.
class Fates final : public FrameObserver {
public:
    explicit Fates(const Medium& medium) : directory(medium), medium_(medium) {}

    // Notes whom it seems to be for.
    void StartFrame(Signal& frame) override;
    void ReaddressFrame(Signal& frame) override;
    void EndFrame(const ns3::Ptr<Signal>& frame) override;

    std::vector<wire::Arrival> TakeSettled() { return Take(false); }
    std::vector<wire::Arrival> TakeAll() { return Take(true); }

    Directory directory;

private:
    struct Held {
        ns3::Ptr<Signal> frame;
        uint64_t turn; // by its end
        uint16_t acknowledged_by = wire::kNoNode;
    };

    // One sender's.
    struct Queue {
        std::vector<Held> held;
        bool is_listed = false;
    };

    void Hold(const ns3::Ptr<Signal>& frame);
    std::vector<wire::Arrival> Take(bool takes_all);
    Held* AnsweredBy(const Signal& ack);
    void Settle(Held acknowledged);
    uint16_t LikeliestReceiver(const Held& held) const;
    bool MustWait(const Held& held) const;
    void AddRow(const Signal& frame, uint16_t receiver);
    void AddRow(const Signal& frame, const Outcome& outcome);

    const Medium& medium_;
    std::vector<Queue> queues_;     // by sender
    std::vector<uint16_t> holders_; // the senders whose queues may have frames
    uint64_t turns_ = 0;
    std::vector<wire::Arrival> rows_;
};
