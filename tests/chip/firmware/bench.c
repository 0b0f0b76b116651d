#include "bench.h"

#define TRACES_PER_TIMER 6

extern uint32_t bss_start[], bss_end[], stack_top[];

void (*volatile on_exception)(void);

static const char *traced[2 * TRACES_PER_TIMER];
static unsigned traces;

uint32_t now_ticks(void) {
    NRF_TIMER2->TASKS_CAPTURE[0] = 1;
    return NRF_TIMER2->CC[0];
}

void wait_until_us(uint32_t time_us) {
    while (now_ticks() < 16 * time_us) {
    }
}

void await(volatile uint32_t *event) {
    while (!*event) {
    }
    *event = 0;
}

void connect(unsigned channel, volatile uint32_t *event, volatile uint32_t *task) {
    NRF_PPI->CH[channel].EEP = (uint32_t)event;
    NRF_PPI->CH[channel].TEP = (uint32_t)task;
    NRF_PPI->CHENSET = 1u << channel;
}

void start_low_clock(void) {
    NRF_CLOCK->TASKS_LFCLKSTART = 1;
    await(&NRF_CLOCK->EVENTS_LFCLKSTARTED);
}

void open_console(void) {
    NRF_UARTE0->BAUDRATE = UARTE_BAUDRATE_BAUDRATE_Baud1M;
    NRF_UARTE0->ENABLE = UARTE_ENABLE_ENABLE_Enabled;
}

static NRF_TIMER_Type *timer_of(unsigned slot) {
    return slot < TRACES_PER_TIMER ? NRF_TIMER3 : NRF_TIMER4;
}

void trace(const char *name, volatile uint32_t *event) {
    connect(traces, event, &timer_of(traces)->TASKS_CAPTURE[traces % TRACES_PER_TIMER]);
    traced[traces++] = name;
}

void flush(void) {
    for (unsigned slot = 0; slot < traces; slot++) {
        report(traced[slot], timer_of(slot)->CC[slot % TRACES_PER_TIMER]);
    }
    traces = 0;
    uint32_t size;
    const char *text = take_reports(&size);
    if (size) {
        open_console();
        NRF_UARTE0->TXD.PTR = (uint32_t)text;
        NRF_UARTE0->TXD.MAXCNT = size;
        NRF_UARTE0->EVENTS_ENDTX = 0;
        NRF_UARTE0->TASKS_STARTTX = 1;
        await(&NRF_UARTE0->EVENTS_ENDTX);
    }
}

/* In one instant, so that they all count alike. */
static void start_timers(void) {
    volatile uint32_t *const event = &NRF_EGU5->EVENTS_TRIGGERED[0];
    NRF_PPI->CH[0].EEP = NRF_PPI->CH[1].EEP = (uint32_t)event;
    NRF_PPI->CH[0].TEP = (uint32_t)&NRF_TIMER2->TASKS_START;
    NRF_PPI->CH[1].TEP = (uint32_t)&NRF_TIMER3->TASKS_START;
    NRF_PPI->FORK[1].TEP = (uint32_t)&NRF_TIMER4->TASKS_START;
    NRF_PPI->CHEN = 3;
    NRF_EGU5->TASKS_TRIGGER[0] = 1;
    NRF_PPI->CHEN = NRF_PPI->FORK[1].TEP = 0;
    *event = 0;
}

void Reset_Handler(void) {
    NRF_TIMER2->BITMODE = NRF_TIMER3->BITMODE = NRF_TIMER4->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_TIMER2->PRESCALER = NRF_TIMER3->PRESCALER = NRF_TIMER4->PRESCALER = 0;
    start_timers();
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) {
        *word = 0;
    }
    ((void (*)(uint32_t))__REV(NRF_FICR->DEVICEID[0]))(NRF_FICR->DEVICEID[1] & 0xFFFFFF);
    flush();
    for (;;) {
        __WFI();
    }
}

static void dispatch(void) {
    on_exception();
}

#ifndef RESET_VECTOR
#define RESET_VECTOR Reset_Handler
#endif

__attribute__((section(".vectors"), used)) static void (*const vectors[16 + 48])(void) = {
    (void (*)(void))stack_top,
    RESET_VECTOR,
    [2 ... 63] = dispatch,
};
