/* Programs for each way in which code is translated, and for nodes that share translations. */
#include <string.h>

#include "bench.h"

#define PAGE_BYTES 4096
#define RETURN_NUMBER(number) (0x47702000u | (number)) /* movs r0, #number; bx lr */

typedef uint32_t function_t(uint32_t *);

/* From random_code.py. */
extern function_t scramble;
extern const char scramble_end[];

static uint32_t data[64], code[0x6000];
static volatile uint32_t interrupts;

static function_t *function_at(const volatile void *start) {
    __DSB();
    __ISB();
    return (function_t *)((uint32_t)start | 1);
}

static void run(function_t *function) {
    SCB->CPACR = 0xF << 20;
    uint32_t result = 0;
    for (int round = 0; round < 3; round++) {
        result += function(data);
    }
    SysTick->CTRL = 0;
    report("result", result);
    report("interrupts", interrupts);
}

static void run_and_time(function_t *function) {
    wait_until_us(5000);
    SysTick->LOAD = SysTick_LOAD_RELOAD_Msk;
    SysTick->CTRL = SysTick_CTRL_ENABLE_Msk | SysTick_CTRL_CLKSOURCE_Msk;
    run(function);
    report("cycles", SysTick_LOAD_RELOAD_Msk - SysTick->VAL);
}

static void enable_mpu(void) {
    MPU->CTRL = MPU_CTRL_ENABLE_Msk | MPU_CTRL_PRIVDEFENA_Msk;
}

PROGRAM(from_flash) {
    run_and_time(scramble);
}

PROGRAM(from_ram) {
    const char *start = (const char *)((uint32_t)scramble & ~1u);
    for (size_t word = 0; word < (size_t)(scramble_end - start) / 4; word++) {
        code[word] = ((const volatile uint32_t *)start)[word];
    }
    run_and_time(function_at(code));
}

PROGRAM(with_mpu) {
    enable_mpu();
    run_and_time(scramble);
}

PROGRAM(set_flags_without_privilege) {
    __set_CONTROL(CONTROL_nPRIV_Msk);
    uint32_t status = 0xA80AFFFF;
    __asm volatile("msr apsr_nzcvqg, %0\nmrs %0, xpsr" : "+r"(status) : : "cc");
    report("status", status);
}

static void count_interrupt(void) {
    interrupts++;
}

PROGRAM(between_interrupts) {
    on_exception = count_interrupt;
    SysTick_Config(61);
    run(scramble);
}

PROGRAM(interrupt_within_straight_code) {
    on_exception = count_interrupt;
    uint32_t before, behind;
    __asm volatile("ldr %0, [%2]\nstr %3, [%4]\nldr %1, [%2]"
                   : "=&r"(before), "=r"(behind)
                   : "r"(&interrupts), "r"(SCB_ICSR_PENDSVSET_Msk), "r"(&SCB->ICSR));
    report("before", before);
    report("behind", behind);
}

static void reserve_too(void) {
    __LDREXW(&data[0]);
}

/* The second handler is like a switch to a thread that was stopped behind its own LDREX. */
PROGRAM(store_exclusive) {
    void (*const handlers[])(void) = {NULL, count_interrupt, reserve_too};
    for (unsigned place = 0; place < 3; place++) {
        on_exception = handlers[place];
        __LDREXW(&data[0]);
        SCB->ICSR = handlers[place] ? SCB_ICSR_PENDSVSET_Msk : 0;
        report("failed", __STREXW(1, &data[0]));
    }
}

static void overwrite_float(void) {
    __asm volatile(".fpu fpv4-sp-d16\nvmov s0, %0" : : "r"(0));
}

PROGRAM(rewrite_control) {
    SCB->CPACR = 0xF << 20;
    on_exception = overwrite_float;
    uint32_t kept = 0x1234;
    __asm volatile(".fpu fpv4-sp-d16\nvmov s0, %0" : : "r"(kept));
    __set_CONTROL(__get_CONTROL());
    __asm volatile("svc 0\nvmov %0, s0" : "=r"(kept));
    report("kept", kept);
}

/* A function and a constant, in a page of their own. */
__attribute__((aligned(PAGE_BYTES))) static const volatile uint32_t page[PAGE_BYTES / 4]
    __attribute__((section(".text.page"))) = {RETURN_NUMBER(0xFF), 0xFF};

static __attribute__((noinline)) void report_page(void) {
    report("returned", function_at(page)(NULL));
    report("constant", page[1]);
}

/* The argument, if any, is written into the page between two uses of it. */
PROGRAM(use_flash) {
    report_page();
    wait_until_us(1000);
    if (argument) {
        NRF_NVMC->CONFIG = NVMC_CONFIG_WEN_Wen;
        *(volatile uint32_t *)&page[0] = RETURN_NUMBER(argument);
        *(volatile uint32_t *)&page[1] = argument;
    }
    wait_until_us(2000);
    report_page();
}

static void report_fault(void) {
    report("cfsr", SCB->CFSR);
    flush();
    for (;;) {
    }
}

PROGRAM(forbid_flash) {
    on_exception = report_fault;
    report_page();
    MPU->RBAR = ARM_MPU_RBAR(0, (uint32_t)page);
    MPU->RASR = ARM_MPU_RASR(1, ARM_MPU_AP_FULL, 0, 0, 0, 0, 0, ARM_MPU_REGION_SIZE_32B);
    enable_mpu();
    report_page();
}

PROGRAM(use_ram) {
    for (uint32_t round = 0; round < 3; round++) {
        code[0] = RETURN_NUMBER(argument + round);
        wait_until_us(500 * round);
        report("returned", function_at(code)(NULL));
    }
}

/* The ECB's result is the code: for a key of zeros, the test has chosen the clear text so. */
PROGRAM(run_what_dma_wrote) {
    code[8] = RETURN_NUMBER(1);
    report("returned", function_at(&code[8])(NULL));
    static const uint32_t clear_text[] = {CLEAR_TEXT};
    memcpy(&code[4], clear_text, sizeof clear_text);
    NRF_ECB->ECBDATAPTR = (uint32_t)code;
    NRF_ECB->TASKS_STARTECB = 1;
    await(&NRF_ECB->EVENTS_ENDECB);
    report("returned", function_at(&code[8])(NULL));
}

/* Each round is new code, and with the MPU on its translation is long. */
PROGRAM(outgrow_translations) {
    enable_mpu();
    for (unsigned word = 0; word < 15; word++) {
        code[word] = 0x100EE890; /* ldm r0, {r1-r3, r12} */
    }
    uint32_t sum = 0;
    for (uint32_t round = 0; round < argument; round++) {
        code[15] = RETURN_NUMBER(round % 256);
        sum += function_at(code)(data);
    }
    report("sum", sum);
}
