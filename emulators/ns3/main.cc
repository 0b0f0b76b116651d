// Usage: air CONTROLLER_SOCKET [HOST_SOCKET]...
#include <sys/prctl.h>

#include <csignal>
#include <iostream>

#include "sync/air.h"

int main(int count, char** arguments) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::vector<int> host_sockets;
    for (int index = 2; index < count; index++) {
        host_sockets.push_back(std::stoi(arguments[index]));
    }
    // ns-3's objects are left as they are: all has been written, and taking them apart only takes time.
    try {
        (new Air(std::stoi(arguments[1]), host_sockets))->Run();
        std::_Exit(0);
    } catch (const Link::Closed&) {
        std::_Exit(0);
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        std::_Exit(1);
    }
}
