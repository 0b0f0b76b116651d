/* The time that the chip would spend on a group's packet at its two ends, beside that for its frames. The
 * linker leads the calls here. */
#include "app/groups.h"
#include "console/records.h"
#include "platforms/native/native.h"
#include "platforms/platform.h"

/* What the emulated nRF52840 takes to put a datagram of one frame into the tunnel of MPL, and to take it out
 * and deliver it, as `python -m benchmarks.frame_cost` measures it. */
#define SEND_PACKET_NS 183444
#define RECEIVE_PACKET_NS 261521

#define REALM_LOCAL_SCOPE 3

typeof(groups_choose_source) __real_groups_choose_source;
typeof(groups_is_own_message) __real_groups_is_own_message;

static uint64_t delivered_us;

static bool is_tunnelled(const otIp6Address *address) {
    return address->mFields.m8[0] == 0xFF && (address->mFields.m8[1] & 0xF) > REALM_LOCAL_SCOPE;
}

/* Each packet that a flow sends passes here. */
void __wrap_groups_choose_source(otInstance *instance, otMessageInfo *info) {
    if (is_tunnelled(&info->mPeerAddr)) {
        charge(SEND_PACKET_NS);
    }
    __real_groups_choose_source(instance, info);
}

/* So does each datagram that arrives for one. */
bool __wrap_groups_is_own_message(otInstance *instance, const otMessageInfo *info) {
    bool is_own = __real_groups_is_own_message(instance, info);
    if (!is_own && is_tunnelled(&info->mSockAddr)) {
        delivered_us = host->calls->own_us(charge(RECEIVE_PACKET_NS));
    }
    return is_own;
}

/* The node's clock stands still until its service returns, and a delivery must not be dated by that. */
void __wrap_records_add(uint8_t kind, const void *body, size_t size) {
    uint64_t now_us = platform_now_us();
    records_add_at(delivered_us > now_us ? delivered_us : now_us, kind, body, size);
}
