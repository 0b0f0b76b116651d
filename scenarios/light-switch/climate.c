#include "climate.h"

#include <application.h>
#include <nrf52840.h>
#include <nrf52840_bitfields.h>

#define SDA_PIN 26
#define SCL_PIN 27
#define SENSOR_ADDRESS 0x44
#define MEASURE 0xFD
#define MEASURING_US 9000
#define PERIOD_US 10000000

static void measure(void *context);
static void print_result(void *context);

static node_timer_t period = {.fire = measure}, measured = {.fire = print_result};
static uint8_t bytes[6];

/* Waits for the end, which takes 0.2 ms at most. False if the sensor did not answer. */
static bool transfer(volatile uint32_t *start) {
    NRF_TWIM_Type *twim = NRF_TWIM0;
    twim->ENABLE = TWIM_ENABLE_ENABLE_Enabled;
    twim->EVENTS_STOPPED = twim->EVENTS_ERROR = 0;
    *start = 1;
    while (!twim->EVENTS_STOPPED && !twim->EVENTS_ERROR) {
    }
    if (!twim->EVENTS_STOPPED) {
        twim->TASKS_STOP = 1;
        while (!twim->EVENTS_STOPPED) {
        }
    }
    twim->ENABLE = TWIM_ENABLE_ENABLE_Disabled;
    return !twim->EVENTS_ERROR;
}

static void measure(void *context) {
    bytes[0] = MEASURE;
    if (transfer(&NRF_TWIM0->TASKS_STARTTX)) {
        timers_start(&measured, platform_now_us() + MEASURING_US);
        timers_start(&period, period.at_us + PERIOD_US);
    }
}

static void print_result(void *context) {
    if (transfer(&NRF_TWIM0->TASKS_STARTRX)) {
        int64_t temperature = bytes[0] << 8 | bytes[1], humidity = bytes[3] << 8 | bytes[4];
        otCliOutputFormat("%d millidegrees, %d percent\r\n", (int)(175000 * temperature / 65535) - 45000,
                          (int)((125 * humidity + 32767) / 65535) - 6);
    }
}

void climate_start(void) {
    NRF_TWIM_Type *twim = NRF_TWIM0;
    twim->PSEL.SDA = SDA_PIN;
    twim->PSEL.SCL = SCL_PIN;
    twim->FREQUENCY = TWIM_FREQUENCY_FREQUENCY_K400;
    twim->ADDRESS = SENSOR_ADDRESS;
    twim->TXD.PTR = twim->RXD.PTR = (uint32_t)bytes;
    twim->TXD.MAXCNT = 1;
    twim->RXD.MAXCNT = sizeof bytes;
    twim->SHORTS = TWIM_SHORTS_LASTTX_STOP_Msk | TWIM_SHORTS_LASTRX_STOP_Msk;
    timers_start(&period, platform_now_us() + PERIOD_US);
}
