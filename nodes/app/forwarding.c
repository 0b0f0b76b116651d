#include "app/forwarding.h"

#include <openthread/ip6.h>

#include "console/records.h"
#include "openthread/libraries/hooks.h"
#include "platforms/platform.h"
#include "support/prng.h"
#include "trace/packets.h"

#define MANAGEMENT_PORT 61631 /* Thread's own CoAP */

static struct {
    drop_packets_t plan;
    prng_t prng;
} losses[CONSOLE_MAX_PACKET_LOSSES];
static uint64_t losses_end_us;
static bool manages_queue = true;

otError forwarding_add_loss(const drop_packets_t *command) {
    int vacant = -1;
    for (int index = 0; index < (int)CONSOLE_MAX_PACKET_LOSSES; index++) {
        if (losses[index].plan.seed == command->seed && losses[index].plan.stop_us == command->stop_us) {
            return OT_ERROR_NONE;
        }
        vacant = losses[index].plan.stop_us <= platform_now_us() ? index : vacant;
    }
    if (vacant < 0) {
        return OT_ERROR_NO_BUFS;
    }
    losses[vacant].plan = *command;
    losses[vacant].prng.state = command->seed;
    losses_end_us = command->stop_us > losses_end_us ? command->stop_us : losses_end_us;
    return OT_ERROR_NONE;
}

/* Thread's own packets are link-local, on its management port, or multicast within the mesh. */
static bool is_threads_own(const otMessage *packet) {
    uint8_t start[44] = {0}; /* the IPv6 header, and the ports after it */
    otMessageRead(packet, 0, start, sizeof start);
    bool is_management = start[6] == OT_IP6_PROTO_UDP && (start[42] << 8 | start[43]) == MANAGEMENT_PORT;
    return (start[24] >= 0xFE && (start[24] << 8 | start[25]) != CONSOLE_GROUP_PREFIX) || is_management;
}

bool forwarding_draws_loss(void) {
    uint64_t now_us = platform_now_us();
    bool drops = false;
    for (unsigned index = 0; index < CONSOLE_MAX_PACKET_LOSSES; index++) {
        const drop_packets_t *plan = &losses[index].plan;
        if (plan->start_us <= now_us && now_us < plan->stop_us) {
            drops |= prng_below(&losses[index].prng, 1000000) < plan->parts_per_million;
        }
    }
    return drops;
}

bool port_drops_packet(const otMessage *packet) {
    bool drops = losses_end_us && !is_threads_own(packet) && forwarding_draws_loss();
    if (drops) {
        trace_observe(packet, 0, 0, saw_loss_injected);
    }
    return drops;
}

void forwarding_manage_queue(bool enabled) {
    manages_queue = enabled;
}

bool port_manages_queue(void) {
    return manages_queue;
}

void port_message_left_queue(otError error) {
    if (error == OT_ERROR_DROP || error == OT_ERROR_NO_BUFS) {
        records_add(KIND_QUEUE_DROPPED, "", 0);
    }
}
