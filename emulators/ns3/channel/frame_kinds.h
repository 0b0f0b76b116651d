// What the first byte of a frame says. IEEE 802.15.4-2015, 7.2.1.
#pragma once

#include "link.h"

inline bool IsAck(Bytes psdu) {
    constexpr int kType = 0x07, kAck = 2;
    return !psdu.empty() && (psdu[0] & kType) == kAck;
}

inline bool WantsAck(Bytes psdu) {
    constexpr int kAckRequest = 0x20;
    return !psdu.empty() && psdu[0] & kAckRequest;
}

// Which command it is may be encrypted. Data requests are the only ones that Thread sends to one node.
inline bool IsPoll(Bytes psdu) {
    constexpr int kType = 0x07, kCommand = 3;
    return WantsAck(psdu) && (psdu[0] & kType) == kCommand;
}
