#pragma once

#include <ns3/event-id.h>
#include <ns3/spectrum-signal-parameters.h>

#include <memory>
#include <vector>

#include "channel/addressing.h"
#include "channel/propagation.h"
#include "channel/psdu.h"
#include "channel/spectra.h"
#include "charge/use.h"
#include "link.h"

class Radio;

// Below this a receiver finds no preamble, or loses the header. It is the figure of ns-3's LrWpanPhy.
inline const double kLockSinr = FromDb(-5);

// Who was in a frame's way.
struct Culprit {
    uint16_t who = wire::kNoNode; // a node, or past the nodes' numbers an event
    wire::Hearing hearing = wire::Hearing::Unknown;
    uint32_t frame = 0; // its number in the capture, if it was a frame
};

// From one radio to another, on average.
struct Path {
    double gain;
    float delivery_ratio = 1;
};

// How a signal comes to one radio.
struct Landing {
    double gain;
    wire::Fate doom = wire::Fate::Delivered; // what becomes of it there if its bits survive
    uint16_t doomed_by = wire::kNoNode;      // the event that injects that loss
};

// What became of a frame at one radio.
struct Outcome {
    uint16_t node;
    wire::Fate fate;
    Culprit culprit;
    double power_mw, sinr;
};

// A frame, or a burst of interference. All who hear it share this one object.
struct Signal final : ns3::SpectrumSignalParameters {
    // A path as it was at a frame's start.
    struct Pin {
        uint16_t node;
        Path path;
    };

    Signal(const Spectrum& shape, double milliwatts, uint64_t duration_ns)
        : power_mw(milliwatts), spectrum(&shape), start_ns(NowNs()) {
        psd = shape.psd;
        duration = ns3::TimeStep(duration_ns);
    }

    double InBandMilliwatts(int heard_on) const {
        return power_mw * spectrum->shares[heard_on - kFirstChannel];
    }
    bool MayBeFor(uint16_t node) const { return is_broadcast || is_for_stranger || addressee == node; }
    uint64_t EndNs() const { return start_ns + AirtimeNs(psdu.size()); }
    // Once it has been cut short, a receiver makes something else of the rest than the sender meant.
    Bytes PsduAsHeard() const { return is_cut_short ? Bytes(remains) : Bytes(psdu); }

    double power_mw;
    const Spectrum* spectrum;
    uint64_t start_ns;
    uint64_t cut_ns = wire::kNeverNs;
    uint16_t origin = wire::kNoNode; // its sender's number, or its event's as a culprit
    std::vector<Radio*> hearers;     // that have been awake during it
    ns3::EventId end;
    Landing landing; // at the radio that is being told of it

    std::shared_ptr<const std::vector<double>> gains; // of interference, by node

    // A frame's own
    const Radio* sender = nullptr;
    int channel = 0;
    uint8_t delimiter;
    FrameUse use;
    uint32_t number = 0;   // in the capture
    uint64_t sender_count; // of the sender's own frames
    Addressing addressing;
    bool is_broadcast = false, is_cut_short = false;
    uint16_t addressee = wire::kNoNode; // as far as is known when it starts
    bool is_for_stranger = false;       // no node nearby is known by its address
    bool awaits_proof = false;          // that address could be another node's by now
    std::vector<Outcome> outcomes;      // wherever it may turn out to have been meant for
    size_t settled_at_start = 0;        // the first so many of those
    std::vector<Pin> pins;              // in the order of their nodes
    std::unique_ptr<Place> sent_from;   // if the sender has moved since
    std::vector<uint8_t> remains;
    Psdu psdu;
};
