#pragma once

#include <compare>

#include "link.h"

// What some of a node's time was spent on.
struct Use {
    auto operator<=>(const Use&) const = default;

    wire::Purpose purpose = wire::Purpose::Listening;
    uint16_t flow = 0;
};

// What a frame is for.
struct FrameUse {
    Use use{wire::Purpose::OtherFrames}; // for the ends of its way
    bool is_passed_on = false;           // by its sender
};
