#pragma once

#include "link.h"
#include "sync/whereabouts.h"

// Copies the process, with its hosts and all their nodes, so that several runs go on from one formed mesh.
class Forks {
public:
    Forks(int controller_socket, Whereabouts& whereabouts)
        : controller_socket_(controller_socket), whereabouts_(whereabouts) {}

    // Answers `Fork`. It returns in the copy too, where the link and `capture` lead to the copy's own.
    void Serve(Link& controller, int capture);

private:
    int controller_socket_;
    int lifeline_ = -1;
    Whereabouts& whereabouts_;
};
