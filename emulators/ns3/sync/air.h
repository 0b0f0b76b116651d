#pragma once

#include <memory>
#include <vector>

#include "channel/world.h"
#include "reports/reporter.h"
#include "server/server.h"
#include "sync/clock.h"
#include "sync/forks.h"
#include "sync/requests.h"
#include "sync/whereabouts.h"

// The one clock. It takes turns between ns-3's events, the hosts' nodes, and the controller.
//
// Nodes run ahead of the clock, so their radio requests wait in a queue until no host can come up with an
// earlier one. At equal times ns-3's events go first, then the nodes' events, then requests by node.
class Air {
public:
    Air(int controller_socket, Whereabouts& whereabouts, std::span<const HostLibrary> libraries);
    [[noreturn]] void Run();

private:
    [[noreturn]] void End();
    void Step();
    void Stop();
    uint64_t NodesNextNs() const;
    void SayReached();
    void ApplyTunes(uint64_t before_ns);
    void Apply(const Received& request);

    void AdvanceHosts(uint64_t bound_ns);
    void OpenHosts();
    void HandOver(NodeHost& host);
    void Pause(Bytes said);
    void Hear(NodeHost& host, Bytes said);
    void HearRarer(const Received& message);
    void StopForNews(const Received& news);

    Received AwaitOrder();
    void ServeController();
    void Obey(const Received& message);
    void AddServer(const wire::AddServer& settings);
    void SampleHosts(wire::Sample request);

    Clock& clock_ = Clock::Install();
    Link controller_;
    Reporter reporter_{controller_, [this] { SampleHosts({}); }};
    Whereabouts& whereabouts_;
    Forks forks_;
    std::span<const HostLibrary> libraries_;
    std::vector<NodeHost> hosts_;
    std::unique_ptr<World> world_;
    std::unique_ptr<WiredNetwork> wired_;
    std::unique_ptr<Server> server_; // none if the controller has one of its own
    Requests requests_;
    uint64_t stop_ns_ = 0, longest_advance_ns_ = 0;
};
