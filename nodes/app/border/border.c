#include "app/border/border.h"

#include <openthread/border_router.h>
#include <openthread/thread.h>
#include <string.h>

#include "app/border/border_advertising.h"
#include "app/groups.h"
#include "console/framing.h"
#include "console/records.h"
#include "platforms/platform.h"
#include "trace/packets.h"

#define PREFIX_BYTES 8
#define SOURCE_AT 8
#define DESTINATION_AT 24
#define MULTICAST 0xFF
#define REALM_LOCAL_SCOPE 3

static otBorderRouterConfig offer = {.mPrefix.mLength = 8 * PREFIX_BYTES,
                                     .mPreferred = true,
                                     .mDefaultRoute = true,
                                     .mOnMesh = true,
                                     .mStable = true};

static bool is_on_mesh(const uint8_t *address) {
    return memcmp(address, &offer.mPrefix.mPrefix, PREFIX_BYTES) == 0;
}

/* OpenThread also hands over all multicast, and what it has no socket for. */
static bool leaves_mesh(otInstance *instance, const uint8_t *packet) {
    const uint8_t *destination = packet + DESTINATION_AT;
    if (destination[0] == MULTICAST) {
        return (destination[1] & 0xF) > REALM_LOCAL_SCOPE && is_on_mesh(packet + SOURCE_AT) &&
               advertising_is_on() && advertising_forwards_multicast();
    }
    return destination[0] < 0xFE && !is_on_mesh(destination) &&
           memcmp(destination, otThreadGetMeshLocalPrefix(instance), PREFIX_BYTES) != 0;
}

static void send_out(otMessage *message, void *instance) {
    static struct __attribute__((packed)) {
        header_t header;
        uint8_t packet[CONSOLE_MAX_PACKET_BYTES];
    } frame = {.header.kind = KIND_PACKET};
    frame.header.size = otMessageRead(message, 0, frame.packet, sizeof frame.packet);
    otMessageFree(message);
    if (leaves_mesh(instance, frame.packet)) {
        framing_write((const uint8_t *)&frame, sizeof frame.header + frame.header.size,
                      platform_console_write);
    }
}

otError border_start(otInstance *instance, const otIp6Address *own_address) {
    memcpy(&offer.mPrefix.mPrefix, own_address, PREFIX_BYTES);
    otIp6SetReceiveCallback(instance, send_out, instance);
    otIp6SetReceiveFilterEnabled(instance, true);
    return otBorderRouterAddOnMeshPrefix(instance, &offer);
}

otError border_share_wire(otInstance *instance) {
    advertising_start(instance, &offer.mPrefix);
    return OT_ERROR_NONE;
}

otError border_answer_solicitation(void) {
    records_send_alone(KIND_NEIGHBOUR_ADVERTISEMENT, "", 0, "", 0);
    return OT_ERROR_NONE;
}

otError border_take_packet(otInstance *instance, const uint8_t *packet, size_t size) {
    if (!otIp6IsEnabled(instance)) {
        return OT_ERROR_INVALID_STATE;
    }
    if (advertising_is_on()) {
        if (size > DESTINATION_AT && packet[DESTINATION_AT] == MULTICAST &&
            !advertising_forwards_multicast()) {
            return OT_ERROR_DROP;
        }
        advertising_watch_queries();
    }
    otMessage *message = otIp6NewMessageFromBuffer(instance, packet, (uint16_t)size, NULL);
    if (message && !groups_admit(instance, message)) {
        trace_observe(packet, size, TRACE_REASON_PACKET_LOSS, saw_wired_packet_dropped);
        otMessageFree(message);
        return OT_ERROR_DROP;
    }
    otError error = message ? otIp6Send(instance, message) : OT_ERROR_NO_BUFS;
    if (error == OT_ERROR_NO_BUFS) {
        trace_observe(packet, size, TRACE_REASON_NO_BUFFERS, saw_wired_packet_dropped);
    }
    return error;
}
