/* Prints how long after a frame's end the MAC was handed the next one, for benchmarks/frame_cost.py. */
#include <application.h>
#include <openthread/link.h>
#include <stdio.h>

#include "platforms/nrf52840/chip.h"

#define PPI_CHANNEL 10
#define ONE_MHZ 4 /* as a TIMER's prescaler */

enum { AT_FRAMES_END, NOW };

/* A relay's pause counts from the frame that it got, though its own ACK may have ended since. */
static void on_frame(const otRadioFrame *frame, bool is_outgoing, void *) {
    static uint32_t end_us;
    static bool has_received;
    NRF_TIMER3->TASKS_CAPTURE[NOW] = 1;
    end_us = is_outgoing && has_received ? end_us : NRF_TIMER3->CC[AT_FRAMES_END];
    has_received = !is_outgoing;
    if (is_outgoing) {
        printf("pause %u %lu\r\n", frame->mLength, NRF_TIMER3->CC[NOW] - end_us);
    }
}

void application_start(otInstance *instance) {
    NRF_TIMER3->PRESCALER = ONE_MHZ;
    NRF_TIMER3->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_TIMER3->TASKS_START = 1;
    connect_ppi(PPI_CHANNEL, &NRF_RADIO->EVENTS_END, &NRF_TIMER3->TASKS_CAPTURE[AT_FRAMES_END]);
    NRF_PPI->CHENSET = 1u << PPI_CHANNEL;
    otLinkSetPcapCallback(instance, on_frame, NULL);
}
