/* The local MAC, with the time that the chip would spend on each frame put in front of it. */
#include "mac/mac.h"
#include "platforms/native/native.h"
#include "platforms/platform.h"

/* What the emulated nRF52840 takes to encrypt or decrypt a frame and to pass it through OpenThread, as
 * `python -m benchmarks.frame_cost` measures it. */
#define SEND_FRAME_NS 120920
#define SEND_BYTE_NS 1320u
#define RECEIVE_FRAME_NS 152200
#define RECEIVE_BYTE_NS 880u

static mac_attempt_t attempt;
static bool oldest_is_charged;

static void send_frame(const mac_attempt_t *next) {
    if (next->is_retry) { /* it is ready as it is */
        local_mac.send(next);
        return;
    }
    attempt = *next;
    schedule(EVENT_FRAME_PREPARED, charge(SEND_FRAME_NS + SEND_BYTE_NS * attempt.length));
}

static void send_prepared(void) {
    local_mac.send(&attempt);
}

static mac_frame_t *oldest_frame(void) {
    mac_frame_t *frame = local_mac.oldest_frame();
    if (!frame || oldest_is_charged) {
        return frame;
    }
    oldest_is_charged = true;
    charge(RECEIVE_FRAME_NS + RECEIVE_BYTE_NS * frame->length);
    platform_request_service();
    return NULL;
}

static void drop_oldest_frame(void) {
    oldest_is_charged = false;
    local_mac.drop_oldest_frame();
}

const mac_t *platform_mac(void) {
    static mac_t charged;
    on_frame_prepared = send_prepared;
    charged = local_mac;
    charged.send = send_frame;
    charged.oldest_frame = oldest_frame;
    charged.drop_oldest_frame = drop_oldest_frame;
    return &charged;
}
