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

typedef enum { CLOCK_FOR_RADIO = 1, CLOCK_FOR_CONSOLE = 2 } clock_user_t;

void clock_init(void);
/* Starts the 32 MHz crystal, which runs until its last user has released it. */
void clock_request(clock_user_t user);
void clock_release(clock_user_t user);
bool clock_is_stable(void);
void phy_on_clock_stable(void);

void sleep_init(void);
/* Hold the lock. */
void sleep_until_interrupt(void);
/* How long the core has been awake since boot. */
uint64_t sleep_busy_us(void);

/* Until the controller asks for a report, counting costs nothing. */
extern bool board_is_counting;
void board_count_radio(bool is_on);
void board_count_frame(const uint8_t *psdu, uint8_t length);
bool phy_is_on(void);

void rtc_init(void);
void rtc_call_console_after(uint32_t delay_us);

void uart_init(void);
void uart_on_timer(void);
/* Works with interrupts off. */
void uart_drain(void);

void CLOCK_POWER_IRQHandler(void);
void RADIO_IRQHandler(void);
void UARTE0_IRQHandler(void);
void GPIOTE_IRQHandler(void);
void TIMER0_IRQHandler(void);
void RNG_IRQHandler(void);
void RTC1_IRQHandler(void);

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

/* A masked interrupt still ends WFI, so none can slip in between the test and the sleep. */
#define SLEEP_UNTIL(condition)                                                                               \
    for (bool met = false; !met;) {                                                                          \
        uint32_t held = platform_lock();                                                                     \
        met = (condition);                                                                                   \
        if (!met) {                                                                                          \
            sleep_until_interrupt();                                                                         \
        }                                                                                                    \
        platform_unlock(held);                                                                               \
    }
