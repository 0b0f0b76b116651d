/* The ECB peripheral, which takes about 7 us for a block. */
#include "platforms/aes.h"

#include <stdatomic.h>
#include <string.h>

#include "platforms/nrf52840/chip.h"

/* Most of a block's time, through which a poll would read the peripheral a hundred times. The branch is for
 * Renode, which dates an access by the last branch before it. */
#define PAUSE() __asm volatile(".rept 268\n nop\n .endr\n b 1f\n 1:")

#define POLLS_FOR_A_BLOCK 500 /* more than a block's cycles */

/* An application's CCM or AAR takes the AES core away. If the error is an old one, the block still ends. */
__attribute__((noinline)) static void recover(void) {
    NRF_ECB->EVENTS_ERRORECB = 0;
    for (unsigned polls = 0; polls < POLLS_FOR_A_BLOCK; polls++) {
        if (NRF_ECB->EVENTS_ENDECB) {
            return;
        }
    }
    NRF_ECB->TASKS_STARTECB = 1;
}

void aes_encrypt(const aes_block_t *key, const uint8_t *clear, uint8_t *cipher) {
    static struct {
        aes_block_t key, clear, cipher;
    } job;
    uint32_t lock = __get_PRIMASK();
    __disable_irq();
    job.key = *key;
    memcpy(&job.clear, clear, sizeof job.clear);
    atomic_signal_fence(memory_order_seq_cst); /* the core itself keeps its accesses in order */
    NRF_ECB->ECBDATAPTR = (uint32_t)&job;      /* an application may have used the peripheral */
    NRF_ECB->EVENTS_ENDECB = 0;
    NRF_ECB->TASKS_STARTECB = 1;
    PAUSE();
    while (!NRF_ECB->EVENTS_ENDECB) {
        if (NRF_ECB->EVENTS_ERRORECB) {
            recover();
        }
    }
    atomic_signal_fence(memory_order_seq_cst);
    memcpy(cipher, &job.cipher, sizeof job.cipher);
    __set_PRIMASK(lock);
}
