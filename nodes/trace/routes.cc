#include "trace/routes.h"

#include <openthread/link.h>
#include <openthread/thread.h>
#include <openthread/thread_ftd.h>
#include <string.h>

#include <instance/instance.hpp>

#include "trace/trace.h"
#include "trace_notes.h"

namespace {

constexpr uint8_t kRouterIds = OT_NETWORK_MAX_ROUTER_ID + 1;
constexpr unsigned kRouterIdShift = 10;

struct __attribute__((packed)) Note {
    trace_place_changed_t place;
    trace_router_route_t routes[kRouterIds];
};

TRACE_STATE Note noted;
TRACE_STATE size_t noted_bytes;

template <typename T> bool Renew(T &kept, T value) {
    bool is_new = kept != value;
    kept = value;
    return is_new;
}

// Tells datasets apart, and no more.
uint32_t NetworkDigest(otInstance *instance) {
    otNetworkKey key;
    otThreadGetNetworkKey(instance, &key);
    uint32_t words[(OT_NETWORK_KEY_SIZE + OT_EXT_PAN_ID_SIZE) / sizeof(uint32_t)];
    __builtin_memcpy(words, key.m8, OT_NETWORK_KEY_SIZE);
    __builtin_memcpy(words + OT_NETWORK_KEY_SIZE / sizeof(uint32_t), otThreadGetExtendedPanId(instance)->m8,
                     OT_EXT_PAN_ID_SIZE);
    uint32_t digest = uint32_t{otLinkGetPanId(instance)} << 8 | otLinkGetChannel(instance);
    for (uint32_t word : words) {
        digest = digest * 0x9E3779B1u + word;
    }
    return digest;
}

#if OPENTHREAD_FTD
// All that a route is worked out from. This runs after every service, and takes far less than the routes do.
bool RouterTableHasChanged(ot::Instance &instance) {
    static TRACE_STATE uint32_t entries[kRouterIds];
    static TRACE_STATE size_t known_count;
    static TRACE_STATE ot::LinkQuality parent_quality;
    bool has_changed = Renew(parent_quality, instance.Get<ot::Mle::Mle>().GetParent().GetLinkQualityIn());
    size_t count = 0;
    for (const ot::Router &router : instance.Get<ot::RouterTable>()) {
        uint32_t link =
            router.IsStateValid() ? router.GetLinkQualityIn() << 2 | router.GetLinkQualityOut() : 0;
        uint32_t route = uint32_t{router.GetNextHop()} << 8 | router.GetCost();
        has_changed |= Renew(entries[count++], uint32_t{router.GetRouterId()} << 24 | link << 16 | route);
    }
    return Renew(known_count, count) || has_changed;
}

size_t ListRoutes(otInstance *instance, trace_router_route_t *routes) {
    size_t count = 0;
    for (uint8_t target = 0; target < kRouterIds; target++) {
        auto rloc16 = uint16_t(target << kRouterIdShift);
        if (otThreadIsRouterIdAllocated(instance, target) && rloc16 != otThreadGetRloc16(instance)) {
            uint16_t next_hop;
            uint8_t cost;
            otThreadGetNextHopAndPathCost(instance, rloc16, &next_hop, &cost);
            if (cost < ot::Mle::kMaxRouteCost) {
                routes[count++] = {target, uint8_t(next_hop >> kRouterIdShift), cost};
            }
        }
    }
    return count;
}
#else
bool RouterTableHasChanged(ot::Instance &) {
    return false;
}

size_t ListRoutes(otInstance *, trace_router_route_t *) {
    return 0;
}
#endif

} // namespace

void observe_routes(const void *subject, uintptr_t, uintptr_t) {
    auto *instance = static_cast<otInstance *>(const_cast<void *>(subject));
    Note note;
    note.place = {uint8_t(otThreadGetDeviceRole(instance)), 0, 0, 0};
    if (note.place.role >= OT_DEVICE_ROLE_CHILD) {
        note.place.rloc16 = otThreadGetRloc16(instance);
        note.place.partition = otThreadGetPartitionId(instance);
        note.place.network = NetworkDigest(instance);
    }
    if (!RouterTableHasChanged(ot::AsCoreType(instance)) && note.place.role == noted.place.role &&
        note.place.rloc16 == noted.place.rloc16 && note.place.partition == noted.place.partition &&
        note.place.network == noted.place.network) {
        return;
    }
    size_t bytes = sizeof note.place + ListRoutes(instance, note.routes) * sizeof *note.routes;
    if (Renew(noted_bytes, bytes) || memcmp(&note, &noted, bytes) != 0) {
        memcpy(&noted, &note, bytes);
        trace_note(TRACE_PLACE_CHANGED, &note, bytes);
    }
}
