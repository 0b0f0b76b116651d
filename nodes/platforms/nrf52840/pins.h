/* Tells an application when an input changes. It uses the ports' SENSE, which draws no current in sleep. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pin_watch {
    uint8_t pin;  /* 32 and up are those of P1 */
    uint8_t pull; /* as PIN_CNF has it, such as GPIO_PIN_CNF_PULL_Pullup */
    void (*changed)(void *context, bool is_high);
    void *context;

    struct pin_watch *next;
    volatile uint32_t edges; /* odd while the pin is high */
    uint32_t told_edges;
} pin_watch_t;

/* Makes the pin an input. `changed` is called in the service, for each edge. The watch must be static. */
void pins_watch(pin_watch_t *watch);

/* For the platform: from the PORT event's interrupt, and from the service if that found an edge. */
bool pins_count_edges(void);
void pins_service(void);

#ifdef __cplusplus
}
#endif
