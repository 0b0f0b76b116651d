/* Observers of the packets that the firmware itself drops. Those of OpenThread's are in its observers.h. */
#pragma once

#include "trace/trace.h"
#include "trace_notes.h"

trace_observer_t saw_loss_injected;        /* the message */
trace_observer_t saw_wired_packet_dropped; /* its bytes; their count, and the reason */
