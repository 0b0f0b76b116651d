/* From reset to the three contexts: interrupts, the service in PendSV, and jobs in thread mode. */
#include <assert.h>
#include <string.h>

#include "platforms/nrf52840/chip.h"

#define STACK_GUARD 0x57AC6A2Du

typedef void (*handler_t)(void);

extern uint8_t data_start[], data_end[], data_image[], bss_start[], bss_end[];
extern uint32_t main_stack_top[], job_stack_top[];
extern handler_t constructors_start[], constructors_end[];

static volatile handler_t job;

static void PendSV_Handler(void) {
    static bool started;
    if (!started) {
        started = true;
        node_start();
    }
    node_service();
}

/* It must not trap: a fault in here locks the core up, and that resets the chip. */
static void unexpected_exception(void) {
    __disable_irq();
    uart_drain();
    for (;;) {
        __WFI();
    }
}

__attribute__((used)) static void run_jobs(void) {
    volatile uint32_t *job_stack_end = main_stack_top;
    *job_stack_end = STACK_GUARD;
    platform_request_service();
    for (;;) {
        SLEEP_UNTIL(job != NULL);
        job();
        assert(*job_stack_end == STACK_GUARD);
        job = NULL;
        platform_request_service();
    }
}

/* Thread mode moves to the process stack, and leaves the main one to the handlers. */
__attribute__((naked, noreturn)) static void enter_thread_mode(void) {
    __asm volatile("ldr r0, =job_stack_top\n"
                   "msr psp, r0\n"
                   "movs r0, #2\n"
                   "msr control, r0\n"
                   "isb\n"
                   "b run_jobs\n"
                   ".ltorg");
}

void Reset_Handler(void) {
    sleep_init();
    NRF_POWER->DCDCEN = 1;
    NRF_NVMC->ICACHECNF = NVMC_ICACHECNF_CACHEEN_Msk;
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    for (handler_t *constructor = constructors_start; constructor < constructors_end; constructor++) {
        (*constructor)();
    }
    NVIC_SetPriority(PendSV_IRQn, PRIORITY_SERVICE);
    clock_init();
    rtc_init();
    uart_init();
    enter_thread_mode();
}

#define VECTOR(interrupt) [16 + interrupt]

/* An interrupt that is never enabled needs no entry. */
__attribute__((section(".vectors"), used)) static const handler_t vectors[16 + 48] = {
    (handler_t)main_stack_top,
    Reset_Handler,
    VECTOR(NonMaskableInt_IRQn) = unexpected_exception,
    VECTOR(HardFault_IRQn) = unexpected_exception,
    VECTOR(PendSV_IRQn) = PendSV_Handler,
    VECTOR(CLOCK_POWER_IRQn) = CLOCK_POWER_IRQHandler,
    VECTOR(RADIO_IRQn) = RADIO_IRQHandler,
    VECTOR(UART0_UARTE0_IRQn) = UARTE0_IRQHandler,
    VECTOR(GPIOTE_IRQn) = GPIOTE_IRQHandler,
    VECTOR(TIMER0_IRQn) = TIMER0_IRQHandler,
    VECTOR(RNG_IRQn) = RNG_IRQHandler,
    VECTOR(RTC1_IRQn) = RTC1_IRQHandler,
};

void platform_request_service(void) {
    SCB->ICSR = SCB_ICSR_PENDSVSET_Msk;
}

void platform_start_job(handler_t new_job) {
    job = new_job;
}

bool platform_job_is_running(void) {
    return job != NULL;
}

uint32_t platform_lock(void) {
    uint32_t previous = __get_PRIMASK();
    __disable_irq();
    return previous;
}

void platform_unlock(uint32_t previous) {
    __set_PRIMASK(previous);
}

void platform_reset(void) {
    __disable_irq();
    uart_drain();
    NVIC_SystemReset();
}

void platform_halt(void) {
    __disable_irq();
    uart_drain();
    __builtin_trap();
}
