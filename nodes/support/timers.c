#include "support/timers.h"

#include "platforms/platform.h"

static node_timer_t *soonest;

void timers_stop(node_timer_t *timer) {
    for (node_timer_t **link = &soonest; *link; link = &(*link)->next) {
        if (*link == timer) {
            *link = timer->next;
            return;
        }
    }
}

void timers_start(node_timer_t *timer, uint64_t at_us) {
    timers_stop(timer);
    node_timer_t **link = &soonest;
    while (*link && (*link)->at_us <= at_us) {
        link = &(*link)->next;
    }
    timer->at_us = at_us;
    timer->next = *link;
    *link = timer;
}

void timers_fire_due(void) {
    uint64_t now_us = platform_now_us();
    while (soonest && soonest->at_us <= now_us) {
        node_timer_t *timer = soonest;
        soonest = timer->next;
        timer->fire(timer->context);
    }
}

void timers_set_alarm(void) {
    platform_set_alarm(soonest ? soonest->at_us : PLATFORM_NEVER);
}
