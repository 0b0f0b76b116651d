/* Programs with fault handlers of their own. They use only the core, so they run on either chip. */
#include "reports.h"

#define ICTR WORD(0xE000E004)
#define ISER WORD(0xE000E100)
#define ISPR WORD(0xE000E200)
#define CPUID WORD(0xE000ED00)
#define ICSR WORD(0xE000ED04)
#define VTOR WORD(0xE000ED08)
#define AIRCR WORD(0xE000ED0C)
#define SCR WORD(0xE000ED10)
#define CCR WORD(0xE000ED14)
#define SHPR2 WORD(0xE000ED1C)
#define SHCSR WORD(0xE000ED24)
#define CFSR WORD(0xE000ED28)
#define HFSR WORD(0xE000ED2C)
#define MMFAR WORD(0xE000ED34)
#define BFAR WORD(0xE000ED38)
#define CPACR WORD(0xE000ED88)
#define MPU_TYPE WORD(0xE000ED90)
#define MPU_CTRL WORD(0xE000ED94)
#define MPU_RNR WORD(0xE000ED98)
#define MPU_RBAR(alias) WORD(0xE000ED9C + 8 * (alias))
#define MPU_RASR(alias) WORD(0xE000EDA0 + 8 * (alias))
#define DHCSR WORD(0xE000EDF0)
#define DEMCR WORD(0xE000EDFC)
#define STIR WORD(0xE000EF00)
#define FPCCR WORD(0xE000EF34)
#define DWT_CTRL WORD(0xE0001000)
#define CYCCNT WORD(0xE0001004)
#define SYSTICK(word) WORD(0xE000E010 + 4 * (word))

#define NOWHERE 0x30000000
#define OWN_HANDLERS (7 << 16)
#define PEND_NMI (1u << 31)
#define PEND_SV (1 << 28)
#define MPU_ON 1
#define IN_HARD_FAULT 2
#define PRIVILEGED_DEFAULT 4
#define NO_ACCESS 0
#define PRIVILEGED_ONLY (1 << 24)
#define FULL_ACCESS (3 << 24)
#define READ_ONLY (6 << 24)
#define NEVER_EXECUTE (1 << 28)
#define ASM(...) __asm volatile(__VA_ARGS__)

enum { R0, R12 = 4, LR, PC, XPSR };

void flush(void);

static void (*vectors[64])(void) __attribute__((aligned(1024)));
static volatile uint32_t area[512] __attribute__((aligned(2048)));
static uint32_t process_stack[128] __attribute__((aligned(512)));
static void (*volatile handler)(uint32_t *frame);
static volatile uint32_t return_code;
KEPT static uint32_t boots;

static uint32_t exception(void) {
    uint32_t number;
    ASM("mrs %0, ipsr" : "=r"(number));
    return number;
}

__attribute__((used)) static void dispatch_with(uint32_t *frame, uint32_t code) {
    return_code = code;
    handler(frame);
}

__attribute__((naked)) static void enter(void) {
    ASM("mov r1, lr\ntst lr, #4\nite eq\nmrseq r0, msp\nmrsne r0, psp\nb dispatch_with");
}

static void handle_with(void (*chosen)(uint32_t *frame), uint32_t enables) {
    for (unsigned number = 2; number < 64; number++) {
        vectors[number] = enter;
    }
    handler = chosen;
    VTOR = (uint32_t)vectors;
    SHCSR = enables;
}

static void tell(uint32_t *frame) {
    uint32_t status = CFSR;
    report("exception", exception());
    report("cfsr", status);
    report("hfsr", HFSR);
    report("address", status & 1 << 7 ? MMFAR : status & 1 << 15 ? BFAR : 0);
    report("pc", frame[PC]);
    CFSR = status;
    HFSR = HFSR;
}

static void skip(uint32_t *frame) {
    frame[PC] += *(uint16_t *)frame[PC] >= 0xE800 ? 4 : 2;
}

static void tell_and_skip(uint32_t *frame) {
    tell(frame);
    skip(frame);
}

static void tell_and_return_from_call(uint32_t *frame) {
    tell(frame);
    frame[PC] = frame[LR] & ~1;
    frame[XPSR] |= 1 << 24;
}

static void tell_and_stop(uint32_t *frame) {
    report("exception", exception());
    report("cfsr", CFSR);
    report("frame", (uint32_t)frame);
    report("return_code", return_code);
    flush();
    for (;;) {
    }
}

static void note(uint32_t *) {
    report("order", exception());
}

static void protect(unsigned region, volatile void *start, unsigned size_bits, uint32_t attributes) {
    MPU_RBAR(0) = (uint32_t)start | 0x10 | region;
    MPU_RASR(0) = attributes | (size_bits - 1) << 1 | 1;
    ASM("dsb\nisb");
}

/* The instruction has a global label, and the two around it show that the fault is precise. */
#define FAULT(label, instruction, first)                                                                     \
    do {                                                                                                     \
        uint32_t steps;                                                                                      \
        ASM("mov r2, %1\nmovs r3, #0\nmovs %0, #1\n.global " #label "\n" #label ": " instruction             \
            "\nadds %0, #1" : "=&l"(steps) : "r"(first) : "r2",                                              \
            "r3", "cc", "memory");                                                                           \
        report("steps", steps);                                                                              \
    } while (0)

/* For these, the argument is SHCSR. */
#define STEP_OVER(name, preparation, instruction, first)                                                     \
    PROGRAM(name) {                                                                                          \
        handle_with(tell_and_skip, argument);                                                                \
        preparation;                                                                                         \
        FAULT(name##_at, instruction, first);                                                                \
    }

STEP_OVER(undefined, , "udf 0", 0)
STEP_OVER(divide_by_zero, CCR |= 1 << 4, "udiv r2, r2, r3", 7)
STEP_OVER(divide_signed_by_zero, CCR |= 1 << 4, "sdiv r2, r2, r3", 7)
STEP_OVER(load_unaligned, CCR |= 1 << 3, "ldr r3, [r2]", (uint32_t)area + 1)
STEP_OVER(store_unaligned_half, CCR |= 1 << 3, "strh r3, [r2]", (uint32_t)area + 1)
STEP_OVER(load_unaligned_pair, , "ldrd r2, r3, [r2]", (uint32_t)area + 2)
STEP_OVER(store_unaligned_list, , "stmia r2!, {r3}", (uint32_t)area + 2)
STEP_OVER(use_fpu_that_is_off, , ".inst.w 0xEE300A00", 0) /* VADD */
STEP_OVER(load_from_nowhere, , "ldr r3, [r2]", NOWHERE + 4)
STEP_OVER(store_to_nowhere, , "strb r3, [r2]", NOWHERE + 5)
STEP_OVER(break_without_debugger, , "bkpt 0xAB", 0)
STEP_OVER(break_into_monitor, DEMCR = 1 << 16, "bkpt 1", 0)
STEP_OVER(fault_while_masked, ASM("cpsid i"), "udf 0", 0)
STEP_OVER(write_guard, (protect(0, &area[8], 5, READ_ONLY), MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT),
          "str r3, [r2]", &area[8])

PROGRAM(call) {
    handle_with(tell_and_return_from_call, OWN_HANDLERS);
    ((void (*)(void))(argument << 8 | (argument != 0)))();
    report("went_on", 1);
}

PROGRAM(do_what_traps_only_on_request) {
    volatile uint32_t zero = 0;
    uint32_t quotient, word;
    area[0] = 0x44332211;
    area[1] = 0x55;
    ASM("udiv %0, %1, %2" : "=r"(quotient) : "r"(7), "r"(zero));
    ASM("ldr %0, [%1, #1]" : "=r"(word) : "r"(area));
    report("quotient", quotient);
    report("word", word);
}

static void tell_frame(uint32_t *frame) {
    for (unsigned place = R0; place <= XPSR; place++) {
        report("frame", frame[place]);
    }
    report("alignment", (uint32_t)frame % 8);
    report("return_code", return_code);
    report("shcsr", SHCSR);
    report("icsr", ICSR);
    frame[R0] = 99;
    MPU_CTRL = 0;
}

/* The load is the first of an IT block, and is tried again. The stack pointer is not aligned to 8. */
PROGRAM(show_frame) {
    handle_with(tell_frame, OWN_HANDLERS);
    area[0] = 42;
    protect(0, area, 5, NO_ACCESS);
    MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT;
    uint32_t results[3];
    ASM("mov r5, sp\nbic r0, r5, #7\nsubs r0, #4\nmov sp, r0\nmov r6, r0\n"
        "movs r0, #10\nmovs r1, #11\nmovs r2, #12\nmovs r3, #13\nmov r12, #14\nmov lr, #15\ncmp r0, r0\n"
        "ite eq\n.global show_frame_at\nshow_frame_at: ldreq r1, [%1]\nmovne r1, #0\n"
        "sub r2, sp, r6\nmov sp, r5\nstm %0, {r0-r2}" : : "r"(results),
        "r"(area) : "r0", "r1", "r2", "r3", "r5", "r6", "r12", "lr", "cc", "memory");
    for (unsigned place = 0; place < 3; place++) {
        report("after", results[place]);
    }
}

static volatile uint32_t faults;

static void count_and_skip(uint32_t *frame) {
    if (exception() == 11) {
        ASM("msr control, %0" : : "r"(0));
        return;
    }
    faults++;
    CFSR = CFSR;
    skip(frame);
}

/* 1 if it can be read, and 2 more if it can be written. */
static uint32_t rights(volatile void *address) {
    uint32_t before = faults, value = 0;
    ASM("ldr %0, [%1]" : "+r"(value) : "r"(address) : "memory");
    uint32_t between = faults;
    ASM("str %0, [%1]" : : "r"(value), "r"(address) : "memory");
    return (between == before) | (faults == between) << 1;
}

/* Two bits for each 32 bytes, from the first 512 of the area. Each page is in the core's TLB beforehand. */
static void report_rights(const char *name) {
    uint32_t map = 0;
    for (unsigned grain = 0; grain < 16; grain++) {
        map |= rights(&area[8 * grain + 7 * (grain % 2)]) << 2 * grain;
    }
    report(name, map);
}

PROGRAM(move_regions) {
    handle_with(count_and_skip, OWN_HANDLERS);
    protect(1, &area[8], 5, NO_ACCESS);
    report_rights("off");
    MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT;
    report_rights("guard");
    protect(1, &area[16], 5, READ_ONLY);
    report_rights("moved");
    protect(0, area, 9, NO_ACCESS | 0x0A << 8);
    report_rights("subregions");
    MPU_RBAR(3) = (uint32_t)area | 0x10 | 7;
    MPU_RASR(3) = FULL_ACCESS | 10 << 1 | 1;
    report_rights("covered");
    report("rnr", MPU_RNR);
    report("rbar", MPU_RBAR(1));
    *(volatile uint8_t *)&MPU_RASR(0) = 0;
    report_rights("uncovered");
    report("rasr", MPU_RASR(2));
    MPU_CTRL = 0;
    report_rights("off");
}

static void drop_privilege(void) {
    ASM("msr control, %0\nisb" : : "r"(1) : "memory");
}

PROGRAM(try_permissions) {
    handle_with(count_and_skip, OWN_HANDLERS);
    protect(0, 0, 29, READ_ONLY);
    protect(1, (void *)0x20000000, 29, FULL_ACCESS);
    MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT;
    for (uint32_t permission = 0; permission < 8; permission++) {
        protect(2, area, 11, permission << 24);
        report("privileged", rights(area));
        drop_privilege();
        report("unprivileged", rights(area));
        ASM("svc 0" :: : "memory");
    }
    volatile uint32_t *peripheral = (uint32_t *)(CPUID >> 4 & 1 ? 0x400D9400 : 0x50000504); /* GPIO */
    report("background", rights(peripheral));
    report("system", rights(&SCR));
    drop_privilege();
    report("background", rights(peripheral));
    report("system", rights(&SCR));
    ASM("svc 0" :: : "memory");
    MPU_CTRL = MPU_ON;
    report("background", rights(peripheral));
    report("system", rights(&SCR));
    MPU_CTRL = 0;
}

PROGRAM(run_from_ram) {
    handle_with(tell_and_return_from_call, OWN_HANDLERS);
    uint32_t (*function)(uint32_t) = (void *)((uint32_t)area | 1);
    area[0] = 0x47703001; /* adds r0, #1; bx lr */
    MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT;
    for (unsigned round = 0; round < 3; round++) {
        protect(0, area, 5, FULL_ACCESS | (round == 1 ? NEVER_EXECUTE : 0));
        report("result", function(10));
    }
}

static void read_guard(uint32_t *frame) {
    report("read", area[0]);
    skip(frame);
}

/* The argument is MPU_CTRL. */
PROGRAM(read_guard_in_hard_fault) {
    handle_with(read_guard, 0);
    area[0] = 42;
    protect(0, area, 11, NO_ACCESS);
    MPU_CTRL = argument;
    (void)area[0];
    (void)area[1];
}

PROGRAM(stack_into_guard) {
    handle_with(tell_and_stop, OWN_HANDLERS);
    protect(0, process_stack, 5, NO_ACCESS);
    MPU_CTRL = MPU_ON | PRIVILEGED_DEFAULT;
    SHPR2 = 0x80 << 24;
    ASM("msr psp, %0\nmsr control, %1\nisb\nsvc 0" : : "r"(&process_stack[12]), "r"(2));
}

PROGRAM(stack_into_nowhere) {
    handle_with(tell_and_stop, 0);
    ASM("msr psp, %0\nmsr control, %1\nisb\nsvc 0" : : "r"(NOWHERE), "r"(2));
}

__attribute__((naked)) static void return_to_a_handler(void) {
    ASM("mvn lr, #14\nbx lr");
}

PROGRAM(return_wrongly) {
    handle_with(tell_and_stop, OWN_HANDLERS);
    vectors[11] = return_to_a_handler;
    ASM("svc 0" :: : "memory");
}

static void tell_only(uint32_t *frame) {
    tell(frame);
}

PROGRAM(call_supervisor_while_masked) {
    handle_with(tell_only, OWN_HANDLERS);
    ASM("cpsid i\nsvc 0\n.global behind_svc\nbehind_svc: cpsie i" :: : "memory");
}

PROGRAM(call_supervisor_behind_interrupt) {
    handle_with(note, 0);
    ISER = 1 << 3;
    ASM("str %0, [%1]\nsvc 0" : : "r"(1 << 3), "r"(&ISPR) : "memory");
}

PROGRAM(sleep_behind_interrupt) {
    handle_with(note, 0);
    ASM("cpsid i\nstr %0, [%1]\nwfi\ncpsie i" : : "r"(PEND_SV), "r"(&ICSR) : "memory");
}

/* As Nordic's radio driver waits for the ECB: masked, and for an interrupt that is not enabled. */
static void await_event(uint32_t *) {
    SCR = 1 << 4;
    ASM("cpsid i\nsev\nwfe" :: : "memory");
    WORD(0x4000D304) = 1; /* the RNG's INTENSET and TASKS_START */
    WORD(0x4000D000) = 1;
    ASM("wfe\ncpsie i" :: : "memory");
    report("pending", ISPR);
    WORD(0x4000D004) = 1;
}

PROGRAM(wake_on_pending) {
    handle_with(await_event, 0);
    ASM("svc 0" :: : "memory");
}

PROGRAM(mask_faults) {
    handle_with(note, 0);
    ASM("cpsid f" :: : "memory");
    ICSR = PEND_SV;
    for (volatile unsigned round = 0; round < 10000; round++) {
    }
    report("order", 100);
    ICSR = PEND_NMI;
    ASM("isb" :: : "memory");
    report("order", 101);
    ASM("cpsie f\nisb" :: : "memory");
    report("order", 102);
    ASM("cpsid i" :: : "memory");
    ICSR = PEND_SV | PEND_NMI;
    ASM("isb" :: : "memory");
    report("order", 103);
    ASM("cpsie i\nisb" :: : "memory");
    ISER = 1 << 3;
    CCR |= 2;
    drop_privilege();
    STIR = 3;
    ASM("isb" :: : "memory");
    handler = count_and_skip;
    ASM("svc 0" :: : "memory");
}

PROGRAM(ignore_bus_error) {
    CCR |= 1 << 8;
    ASM("cpsid f" :: : "memory");
    (void)WORD(NOWHERE);
    ASM("cpsie f" :: : "memory");
    report("cfsr", CFSR);
    report("bfar", BFAR);
}

PROGRAM(count_cycles) {
    DWT_CTRL |= 1;
    report("without_trace", CYCCNT);
    DEMCR |= 1 << 24;
    CYCCNT = -1000;
    SYSTICK(1) = 0xFFFFFF;
    SYSTICK(0) = 5;
    while ((int32_t)CYCCNT < 31000) {
    }
    report("waited", 0xFFFFFF - SYSTICK(2));
    DWT_CTRL &= ~1;
    uint32_t stopped = CYCCNT;
    ASM("isb");
    report("while_stopped", CYCCNT - stopped);
}

PROGRAM(probe) {
    report("mpu_type", MPU_TYPE);
    report("debugger", DHCSR & 1);
    report("ccr", CCR);
    report("fpccr", FPCCR);
    report("has_cycle_counter", !(DWT_CTRL & 1 << 25));
    report("interrupt_lines", 32 * (ICTR + 1));
    report("single_precision", WORD(0xE000EF40) >> 4 & 15);
    report("itm_enabled", WORD(0xE0000E80) & 1);
    WORD(0xE0000000) = 'x';
    WORD(0xE000E008) |= 2;
}

#ifdef __ARM_FP
static void use_floats(uint32_t *frame) {
    report("return_code", return_code);
    report("save_is_due", FPCCR & 1);
    ASM("vmov s1, %0" : : "r"(0));
    report("stacked", frame[9]);
    skip(frame);
}

/* The argument is the top of FPCCR. */
PROGRAM(fault_with_floats) {
    handle_with(use_floats, OWN_HANDLERS);
    CPACR = 0xF << 20;
    FPCCR = argument << 24;
    uint32_t value = 1234;
    ASM("isb\nvmov s1, %0\nudf 0\nvmov %0, s1" : "+r"(value) : : "memory");
    report("restored", value);
}
#endif

/* What a handler can do with a fault. */

__attribute__((noipa)) void culprit(void) {
    (void)WORD(NOWHERE);
}

static void loop(uint32_t *) {
    for (;;) {
    }
}

static void sleep(uint32_t *) {
    for (;;) {
        ASM("wfi");
    }
}

static void await_debugger(uint32_t *) {
    while (!faults) {
    }
}

static void keep_busy(uint32_t *) {
    for (;;) {
        SCR ^= 4;
    }
}

static void do_nothing(uint32_t *) {}

static void fault_again(uint32_t *) {
    ASM("bkpt 1");
}

static void reset_chip(uint32_t *frame) {
    tell(frame);
    flush();
    AIRCR = 0x05FA0004;
    loop(frame);
}

static void dawdle(uint32_t *frame) {
    SYSTICK(1) = 2700000; /* 42 ms */
    SYSTICK(0) = 5;
    while (!(SYSTICK(0) & 1 << 16)) {
    }
    skip(frame);
}

PROGRAM(meet_fault) {
    static void (*const handlers[])(uint32_t *) = {
        loop, sleep, await_debugger, keep_busy, do_nothing, fault_again, reset_chip, tell_and_stop, dawdle,
    };
    handle_with(handlers[argument], 0);
    culprit();
    report("went_on", 1);
}

PROGRAM(fault_with_erased_vector) {
    handle_with(loop, 0);
    vectors[3] = (void (*)(void))0xFFFFFFFF;
    culprit();
}

PROGRAM(fault_in_first_boot) {
    handle_with(reset_chip, 0);
    if (boots != 0xB007) {
        boots = 0xB007;
        culprit();
    }
    report("went_on", 1);
}
