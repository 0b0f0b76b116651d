#pragma once

#include <ns3/event-id.h>
#include <ns3/spectrum-signal-parameters.h>

#include <vector>

#include "channel/spectra.h"
#include "charge/use.h"
#include "link.h"

class Radio;

// Below this a receiver finds no preamble, or loses the header. It is the figure of ns-3's LrWpanPhy.
inline const double kLockSinr = FromDb(-5);

// Who was in a frame's way.
struct Culprit {
    uint16_t who = wire::kNoNode; // a node, or past the nodes' numbers an event
    uint32_t frame = 0;           // its number in the capture, if it was a frame
    wire::Hearing hearing = wire::Hearing::Unknown;
};

// How a signal came to one radio.
struct Reach {
    uint16_t node, doomed_by;
    float gain;
};

// What became of a frame at one radio.
struct Outcome {
    uint16_t node;
    wire::Fate fate;
    double power_mw, sinr;
    Culprit culprit = {};
};

// A frame, or a burst of interference. All who hear it share this one object.
struct Signal : ns3::SpectrumSignalParameters {
    double InBandMilliwatts(int heard_on) const {
        return power_mw * spectrum->shares[heard_on - kFirstChannel];
    }
    bool MayBeFor(uint16_t node) const { return is_broadcast || is_for_stranger || addressee == node; }
    uint64_t EndNs() const { return start_ns + AirtimeNs(psdu.size()); }
    // Once it has been cut short, a receiver makes something else of the rest than the sender meant.
    const std::vector<uint8_t>& PsduAsHeard() const { return is_cut_short ? remains : psdu; }

    double power_mw;
    const Spectrum* spectrum;
    uint64_t start_ns;
    uint64_t cut_ns = wire::kNeverNs;
    uint16_t origin = wire::kNoNode; // as a culprit
    std::vector<Radio*> hearers;
    std::vector<Reach> reaches;

    // A frame's own
    const Radio* sender = nullptr;
    int channel = 0;
    std::vector<uint8_t> psdu, remains;
    uint8_t delimiter;
    FrameUse use;
    ns3::EventId end;
    uint32_t number = 0;   // in the capture
    uint64_t sender_count; // of the sender's own frames
    bool is_broadcast = false, is_cut_short = false;
    uint16_t addressee = wire::kNoNode; // as far as is known when it starts
    bool is_for_stranger = false;       // no node nearby is known by its address
    bool awaits_proof = false;          // that address could be another node's by now
    std::vector<Outcome> outcomes;      // wherever it may turn out to have been meant for
    size_t settled_at_start = 0;        // the first so many of those

    // Towards the radio that is being told of it
    double gain;
    wire::Fate doom;                    // what becomes of it there if its bits survive
    uint16_t doomed_by = wire::kNoNode; // the event that injects that loss
};

inline ns3::Ptr<Signal> NewSignal(const Spectrum& spectrum, double power_dbm, uint64_t duration_ns) {
    auto signal = ns3::Create<Signal>();
    signal->psd = spectrum.psd;
    signal->spectrum = &spectrum;
    signal->power_mw = FromDb(power_dbm);
    signal->start_ns = NowNs();
    signal->duration = ns3::TimeStep(duration_ns);
    return signal;
}
