/* Images that lean on what the models lack. */
#include "bench.h"

[[gnu::noipa]] void start_sound(void) __asm__("_ZN5audio5Codec5StartEv");

void start_sound(void) {
    for (unsigned count = 0; count < 3; count++) {
        NRF_I2S->ENABLE = 1;
    }
}

PROGRAM(use_a_missing_peripheral) {
    start_sound();
    report("done", 1);
}

PROGRAM(only_probe_and_switch_off) {
    report("MPU_TYPE", MPU->TYPE);
    NRF_QDEC->ENABLE = 0;
    NRF_QDEC->INTENCLR = ~0u;
    NRF_QDEC->EVENTS_STOPPED = 0;
    (void)NRF_QDEC->EVENTS_STOPPED;
}

PROGRAM(sleep_until_an_event_that_never_comes) {
    report("booted", 1);
    flush();
    NRF_PDM->INTENSET = PDM_INTENSET_END_Msk;
    NRF_PDM->TASKS_START = 1;
    for (;;) {
        __WFI();
    }
}

/* As Nordic's driver starts the CryptoCell's noise source: every round writes. */
PROGRAM(write_until_it_reads_back) {
    do {
        NRF_PDM->GAINL = 0x28;
    } while (NRF_PDM->GAINL != 0x28);
}

PROGRAM(only_claim_to_send) {
    wait_until_us(50000);
    for (uint32_t count = 0; count < 3; count++) {
        report("sent", count);
        flush();
    }
}
