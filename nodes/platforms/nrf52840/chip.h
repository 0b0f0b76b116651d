/* What the nRF52840's drivers share. Pins are those of the nRF52840-DK. */
#pragma once

#include <nrf52840.h>
#include <nrf52840_bitfields.h>
#include <stdbool.h>

#include "platforms/platform.h"

#define CONSOLE_TX_PIN 6
#define CONSOLE_RX_PIN 8

enum { PRIORITY_PHY = 1, PRIORITY_DRIVER = 2, PRIORITY_SERVICE = 7 };
enum { PPI_START_ACK_TIMER, PPI_SEND_ACK, PPI_COUNT_CONSOLE_BYTES };

static inline void enable_interrupt(IRQn_Type interrupt, uint32_t priority) {
    NVIC_SetPriority(interrupt, priority);
    NVIC_EnableIRQ(interrupt);
}

/* The read makes the write land before the handler returns; else the interrupt would come again. */
static inline bool take_event(volatile uint32_t *event) {
    if (!*event) {
        return false;
    }
    *event = 0;
    (void)*event;
    return true;
}

static inline void connect_ppi(unsigned channel, volatile uint32_t *event, volatile uint32_t *task) {
    NRF_PPI->CH[channel].EEP = (uint32_t)event;
    NRF_PPI->CH[channel].TEP = (uint32_t)task;
}
