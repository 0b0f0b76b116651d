/* The three contexts: interrupts, the service in PendSV, and jobs in thread mode. */
#include "platforms/nrf52840/contexts.h"

#include <assert.h>

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/pins.h"

#define STACK_GUARD 0x57AC6A2Du

extern uint32_t main_stack_top[];

static void (*volatile job)(void);

void PendSV_Handler(void) {
    static bool started;
    if (!started) {
        started = true;
        node_start();
    }
    pins_service();
    node_service();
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
__attribute__((naked)) void contexts_start(void) {
    __asm volatile("ldr r0, =job_stack_top\n"
                   "msr psp, r0\n"
                   "movs r0, #2\n"
                   "msr control, r0\n"
                   "isb\n"
                   "b run_jobs\n"
                   ".ltorg");
}

void platform_request_service(void) {
    SCB->ICSR = SCB_ICSR_PENDSVSET_Msk;
}

void platform_start_job(void (*new_job)(void)) {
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
