#include "mac/frame_loss.h"

#include "console/console.h"
#include "platforms/platform.h"
#include "support/prng.h"

typedef struct {
    drop_frames_t plan;
    prng_t prng;
    bool lost_last;
} loss_t;

bool frame_loss_is_used;

static loss_t losses[CONSOLE_MAX_FRAME_LOSSES];
static loss_t *end = losses;

uint8_t frame_loss_add(const drop_frames_t *command) {
    loss_t *place = end;
    for (loss_t *loss = losses; loss < end; loss++) {
        if (loss->plan.number == command->number) {
            loss->plan.short_address = command->short_address;
            return COMMAND_DONE;
        }
        place = loss->plan.stop_us <= platform_now_us() ? loss : place;
    }
    if (place == losses + CONSOLE_MAX_FRAME_LOSSES) {
        return COMMAND_NO_ROOM;
    }
    uint32_t lock = platform_lock();
    *place = (loss_t){.plan = *command, .prng = {command->seed}};
    end += place == end;
    frame_loss_is_used = true;
    platform_unlock(lock);
    return COMMAND_DONE;
}

bool frame_loss_strikes(frame_address_t sender) {
    uint64_t now_us = platform_now_us();
    bool is_lost = false;
    for (loss_t *loss = losses; loss < end; loss++) {
        const drop_frames_t *plan = &loss->plan;
        if (sender.size && sender.value == (sender.size == 2 ? plan->short_address : plan->eui64) &&
            plan->start_us <= now_us && now_us < plan->stop_us) {
            uint32_t ppm = loss->lost_last ? plan->ppm_after_loss : plan->ppm_after_success;
            loss->lost_last = prng_below(&loss->prng, 1000000) < ppm;
            is_lost |= loss->lost_last;
        }
    }
    return is_lost;
}
