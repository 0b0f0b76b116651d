/* A main loop that polls its tasks and the time. It has ten interrupts and one deadline a second. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define LFCLKSTART REGISTER(0x40000008)
#define RTC_START REGISTER(0x4000B000)
#define RTC_COMPARED REGISTER(0x4000B140)
#define RTC_INTENSET REGISTER(0x4000B304)
#define RTC_INTENCLR REGISTER(0x4000B308)
#define RTC_COUNTER REGISTER(0x4000B504)
#define RTC_CC REGISTER(0x4000B540)
#define NVIC_ISER REGISTER(0xE000E100)
#define RTC_IRQ 11
#define OVERFLOW (1u << 1)
#define COMPARE (1u << 16)
#define TICKS_PER_S 32768
#define TASKS 16

static volatile uint32_t ready[TASKS], rounds, done;

static void on_compare(void) {
    RTC_COMPARED = 0;
    RTC_CC += TICKS_PER_S / 10;
    ready[done % TASKS] = 1;
}

static uint32_t now_ticks(void) {
    RTC_INTENCLR = OVERFLOW;
    uint32_t ticks = RTC_COUNTER;
    RTC_INTENSET = OVERFLOW;
    return ticks;
}

static void run_if_ready(unsigned task) {
    __asm volatile("cpsid i");
    if (ready[task]) {
        ready[task] = 0;
        done++;
    }
    __asm volatile("cpsie i");
}

void start(void) {
    LFCLKSTART = RTC_START = 1;
    RTC_CC = TICKS_PER_S / 10;
    RTC_INTENSET = COMPARE;
    NVIC_ISER = 1u << RTC_IRQ;
    for (uint32_t last = 0;; rounds++) {
        for (unsigned task = 0; task < TASKS; task++) {
            run_if_ready(task);
        }
        if (((now_ticks() - last) & 0xFFFFFF) >= TICKS_PER_S) {
            last += TICKS_PER_S;
            done++;
        }
    }
}

static void on_rtc(void) {
    REGISTER(0x4000B104) = 0; /* the overflow */
    if (RTC_COMPARED) {
        on_compare();
    }
}

__attribute__((section(".vectors"), used)) static void (*const vectors[17 + RTC_IRQ])(void) = {
    (void (*)(void))0x20001000,
    start,
    [16 + RTC_IRQ] = on_rtc,
};
