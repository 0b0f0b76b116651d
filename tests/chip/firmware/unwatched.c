/* Programs that start the ECB, and then do not touch the bus. */
#include "bench.h"

static volatile uint32_t job[12];

static void start_ecb(uint32_t key) {
    job[0] = key, job[8] = 0;
    NRF_ECB->ECBDATAPTR = (uint32_t)job;
    wait_until_us(100 * key);
    NRF_ECB->TASKS_STARTECB = 1;
}

PROGRAM(await_result_in_ram) {
    for (uint32_t key = 1; key <= 2; key++) {
        start_ecb(key);
        while (job[8] == 0) {
        }
        report("time", now_ticks());
        report("word", job[8]);
    }
}

static void note_interrupt(void) {
    report("time", now_ticks());
    NRF_ECB->INTENCLR = ~0u;
}

PROGRAM(enable_interrupt_late) {
    on_exception = note_interrupt;
    WORD(0xE000E100) = 1 << ECB_IRQn;
    if (argument) {
        NRF_ECB->INTENSET = ECB_INTENSET_ENDECB_Msk;
    }
    start_ecb(1);
    NRF_ECB->INTENSET = ECB_INTENSET_ENDECB_Msk;
    while (job[8] == 0) {
    }
}
