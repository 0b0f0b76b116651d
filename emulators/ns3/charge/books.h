// All nodes' bookkeepers, between the firmware's notes and the controller.
#pragma once

#include "channel/medium.h"
#include "journeys/follower.h"
#include "notes/trace.h"

void KeepBooks(Trace& trace, Follower& follower, const Medium& medium);
void EnterEnds(const Medium& medium, const wire::FollowMember& member);
void ClearBooks(const Medium& medium);
// The last of the answers to `Sample`.
void ReportTimes(const Medium& medium, Link& controller);
