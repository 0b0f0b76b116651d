#include "platforms/nrf52840/pins.h"

#include "platforms/nrf52840/chip.h"

static pin_watch_t *watches;

static NRF_GPIO_Type *port_of(const pin_watch_t *watch) {
    return watch->pin < 32 ? NRF_P0 : NRF_P1;
}

static bool is_high(const pin_watch_t *watch) {
    return port_of(watch)->IN >> watch->pin % 32 & 1;
}

static void configure(const pin_watch_t *watch, uint32_t sense) {
    port_of(watch)->PIN_CNF[watch->pin % 32] =
        (uint32_t)watch->pull << GPIO_PIN_CNF_PULL_Pos | sense << GPIO_PIN_CNF_SENSE_Pos;
}

static void await_edge(const pin_watch_t *watch) {
    configure(watch, watch->edges & 1 ? GPIO_PIN_CNF_SENSE_Low : GPIO_PIN_CNF_SENSE_High);
}

void pins_watch(pin_watch_t *watch) {
    NVIC_DisableIRQ(GPIOTE_IRQn);
    configure(watch, GPIO_PIN_CNF_SENSE_Disabled);
    watch->edges = watch->told_edges = is_high(watch);
    watch->next = watches;
    watches = watch;
    await_edge(watch);
    NVIC_EnableIRQ(GPIOTE_IRQn);
}

/* All pins share one DETECT signal, which gives no new event until each is as it is expected. */
bool pins_count_edges(void) {
    bool has_news = false;
    for (pin_watch_t *watch = watches; watch;) {
        if (is_high(watch) == (watch->edges & 1)) {
            watch = watch->next;
            continue;
        }
        watch->edges++;
        await_edge(watch);
        has_news = true;
        watch = watches;
    }
    return has_news;
}

void pins_service(void) {
    for (pin_watch_t *watch = watches; watch; watch = watch->next) {
        while (watch->told_edges != watch->edges) {
            watch->changed(watch->context, ++watch->told_edges & 1);
        }
    }
}
