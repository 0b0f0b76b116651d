#include "app/border.h"

#include <openthread/border_router.h>
#include <openthread/thread.h>
#include <string.h>

#include "console/framing.h"
#include "platforms/platform.h"

#define PREFIX_BYTES 8
#define DESTINATION_AT 24

static otBorderRouterConfig offer = {.mPrefix.mLength = 8 * PREFIX_BYTES,
                                     .mPreferred = true,
                                     .mDefaultRoute = true,
                                     .mOnMesh = true,
                                     .mStable = true};

/* OpenThread also hands over what it has no socket for. */
static bool leaves_mesh(otInstance *instance, const uint8_t *destination) {
    return destination[0] < 0xFE && memcmp(destination, &offer.mPrefix.mPrefix, PREFIX_BYTES) != 0 &&
           memcmp(destination, otThreadGetMeshLocalPrefix(instance), PREFIX_BYTES) != 0;
}

static void send_out(otMessage *message, void *instance) {
    static struct __attribute__((packed)) {
        header_t header;
        uint8_t packet[CONSOLE_MAX_PACKET_BYTES];
    } frame = {.header.kind = KIND_PACKET};
    frame.header.size = otMessageRead(message, 0, frame.packet, sizeof frame.packet);
    otMessageFree(message);
    if (leaves_mesh(instance, frame.packet + DESTINATION_AT)) {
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

otError border_take_packet(otInstance *instance, const uint8_t *packet, size_t size) {
    if (!otIp6IsEnabled(instance)) {
        return OT_ERROR_INVALID_STATE;
    }
    otMessage *message = otIp6NewMessageFromBuffer(instance, packet, (uint16_t)size, NULL);
    return message ? otIp6Send(instance, message) : OT_ERROR_NO_BUFS;
}
