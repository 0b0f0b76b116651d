/* The three contexts: interrupts, the service in PendSV, and jobs in thread mode. */
#include "platforms/nrf52840/contexts.h"

#include <assert.h>

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/pins.h"
#include "trace/activity.h"

#define STACK_GUARD 0x57AC6A2Du
#define JOB_STACK_WORDS (24 * 1024 / sizeof(uint32_t))

static void (*volatile job)(void);
static uint32_t *volatile job_stack;

void PendSV_Handler(void) {
    static bool started;
    if (!started) {
        started = true;
        node_start();
    }
    bool preempts_job = job != NULL;
    if (preempts_job) {
        CORE_NOTE(JOB_PREEMPTED);
    }
    pins_service();
    node_service();
    if (preempts_job) {
        CORE_NOTE(WORK_ENDS);
    }
}

__attribute__((naked, noipa)) static void call_on_stack(void (*)(void), uint32_t *) {
    __asm volatile("push {r4, lr}\n"
                   "mov r4, sp\n"
                   "mov sp, r1\n"
                   "blx r0\n"
                   "mov sp, r4\n"
                   "pop {r4, pc}");
}

__attribute__((used)) static void run_jobs(void) {
    platform_request_service();
    for (;;) {
        SLEEP_UNTIL(job != NULL);
        CORE_NOTE(JOB_BEGINS);
        call_on_stack(job, job_stack + JOB_STACK_WORDS);
        CORE_NOTE(WORK_ENDS);
        assert(*job_stack == STACK_GUARD);
        job = NULL;
        platform_request_service();
    }
}

/* Thread mode moves to the process stack, and leaves the main one to the handlers. */
__attribute__((naked)) void contexts_start(void) {
    __asm volatile("ldr r0, =idle_stack_top\n"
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
    if (!job_stack) {
        job_stack = platform_take_unset_ram(JOB_STACK_WORDS * sizeof *job_stack);
        assert(job_stack && "the RAM has no room for a job's stack");
        *job_stack = STACK_GUARD;
    }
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
