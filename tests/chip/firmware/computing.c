/* Computes at length, with all that ends a lead now and then. Every step and its time go into `digest`. */
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define DEVICE_ID REGISTER(0x10000060)
#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define CPACR REGISTER(0xE000ED88)

static volatile uint32_t digest; /* the first word of the RAM */
static const uint32_t in_flash[4] = {0x9E3779B9, 0x85EBCA6B, 0xC2B2AE35, 0x27D4EB2F};

__attribute__((noinline)) static uint32_t stir(uint32_t rounds, uint32_t value) {
    uint32_t *const cells = (uint32_t *)0x20001000;
    float mean = 1;
    while (rounds--) {
        value = (value ^ cells[value >> 18] ^ digest) * in_flash[value & 3] + 1;
        cells[rounds % (1 << 14)] = value;
        mean = 0.75f * mean + (float)(value >> 20);
    }
    return value + (uint32_t)mean;
}

static void on_tick(void) {
    digest = digest * 33 + 1;
}

void start(void) {
    CPACR = 0xF << 20;
    digest = DEVICE_ID;
    SYST_RVR = 4000000 + digest % 4000000;
    SYST_CSR = 7;
    for (uint32_t turn = 0;; turn++) {
        digest = stir(60000 + digest % 60000, digest);
        switch (turn % 6) {
        case 0:
            digest += SYST_CVR;
            break;
        case 1:
            __asm volatile("svc 0");
            break;
        case 2:
            __asm volatile("cpsid i");
            break;
        case 3:
            __asm volatile("cpsie i; msr basepri, %0" : : "r"(0x80));
            break;
        case 4:
            REGISTER(0x20000100) = 0x47703001; /* adds r0, 1; bx lr */
            digest = ((uint32_t (*)(uint32_t))0x20000101)(digest);
            break;
        default:
            __asm volatile("sev; wfe");
        }
    }
}

__attribute__((section(".vectors"))) void *const vectors[16] = {(void *)0x20040000, start, [11] = on_tick,
                                                                [15] = on_tick};
