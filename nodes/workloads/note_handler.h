/* What becomes of the blocks of a note. The sensor and the server each define this. */
#pragma once

#include "workloads/core/flows.h"

void notes_on_block(flow_t *flow, uint16_t note, uint8_t block, bool has_more, const uint8_t *bytes,
                    size_t count);
