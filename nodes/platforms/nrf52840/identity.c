/* What sets one chip apart from another: its random numbers and its factory ID. */
#include "platforms/nrf52840/identity.h"

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/contexts.h"

static uint8_t *volatile destination;
static volatile size_t wanted;

void RNG_IRQHandler(void) {
    if (take_event(&NRF_RNG->EVENTS_VALRDY) && wanted) {
        destination[--wanted] = (uint8_t)NRF_RNG->VALUE;
    }
}

void platform_random(uint8_t *bytes, size_t count) {
    destination = bytes;
    wanted = count;
    NRF_RNG->CONFIG = RNG_CONFIG_DERCEN_Msk;
    NRF_RNG->INTENSET = RNG_INTENSET_VALRDY_Msk;
    enable_interrupt(RNG_IRQn, PRIORITY_DRIVER);
    NRF_RNG->TASKS_START = 1;
    SLEEP_UNTIL(wanted == 0);
    NRF_RNG->TASKS_STOP = 1;
}

uint64_t platform_device_id(void) {
    return (uint64_t)NRF_FICR->DEVICEID[1] << 32 | __REV(NRF_FICR->DEVICEID[0]);
}
