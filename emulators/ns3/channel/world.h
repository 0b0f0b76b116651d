#pragma once

#include <deque>

#include "channel/fates.h"
#include "channel/medium.h"
#include "channel/recorder.h"
#include "channel/survey.h"
#include "journeys/follower.h"
#include "journeys/stack_drops.h"
#include "node_host.h"
#include "notes/trace.h"

// The channel and all that is on it, as the controller describes them.
class World {
public:
    World(const Received& opening, std::vector<NodeHost>& hosts);

    // False for a message that is a node's business.
    bool Obey(const Received& message);
    void Flush(Link& controller, const std::vector<wire::Arrival>& arrivals);

    Trace trace;
    Recorder recorder;
    const ns3::Ptr<Medium> medium;
    Fates fates;
    Follower follower;
    Survey survey;

private:
    void AddRadio(uint16_t node, const wire::AddRadio& settings);

    StackDrops stack_drops_{trace, *medium};
    std::vector<NodeHost>& hosts_;
    std::deque<std::vector<float>> noise_traces_dbm_;
};
