/* Main loops that never sleep. Interrupts at odd times take a fingerprint of whatever they find. */
#include <stdbool.h>

#include "bench.h"

#define END_TICKS 2000 /* of the RTC: 61 ms */
#define NOINLINE __attribute__((noinline))

extern uint32_t stack_top[];

static volatile bool done, flag;
static volatile uint32_t fingerprint, tally, last_time;
static volatile uint64_t long_tally;
static volatile uint8_t mutex;

static void note(uint32_t value) {
    fingerprint = fingerprint * 33 + value;
}

static void look(void) {
    uint32_t here = 0;
    for (volatile uint32_t *word = &here; word < stack_top; word++) {
        note(*word);
    }
    note(now_ticks() + tally + last_time + (uint32_t)long_tally + NRF_TIMER1->CC[1]);
    NRF_RTC0->EVENTS_COMPARE[0] = 0;
    NRF_RTC0->CC[0] += 200 + fingerprint % 128;
    flag = true;
    done = NRF_RTC0->COUNTER > END_TICKS;
}

static void begin(void) {
    start_low_clock();
    on_exception = look;
    NRF_RTC0->CC[0] = 100;
    NRF_RTC0->INTENSET = RTC_INTENSET_COMPARE0_Msk;
    NRF_TIMER1->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    NRF_RTC0->TASKS_START = NRF_RTC1->TASKS_START = NRF_TIMER1->TASKS_START = 1;
    NVIC_EnableIRQ(RTC0_IRQn);
}

static void end(void) {
    NVIC_DisableIRQ(RTC0_IRQn);
    report("fingerprint", fingerprint);
    report("tally", tally);
    report("time", now_ticks());
}

#define LOOP(name, body)                                                                                     \
    void name(void) {                                                                                        \
        begin();                                                                                             \
        while (!done) {                                                                                      \
            body;                                                                                            \
        }                                                                                                    \
        end();                                                                                               \
    }

static NOINLINE uint32_t guarded_count(void) {
    while (__LDREXB(&mutex) || __STREXB(1, &mutex)) {
    }
    NRF_RTC1->INTENCLR = RTC_INTENCLR_OVRFLW_Msk;
    uint32_t count = NRF_RTC1->EVENTS_OVRFLW ? 0 : NRF_RTC1->COUNTER;
    NRF_RTC1->INTENSET = RTC_INTENSET_OVRFLW_Msk;
    __DMB();
    mutex = 0;
    return count;
}

static NOINLINE uint64_t now_us(void) {
    volatile uint64_t count = guarded_count();
    return (count * 15625 + 511) >> 9;
}

static NOINLINE void every_20_ms(uint64_t time_us) {
    static uint64_t last_us;
    if (time_us - last_us > 20000) {
        last_us = time_us;
        report("due", now_ticks());
    }
}

static NOINLINE uint32_t captured_us(void) {
    NRF_TIMER1->TASKS_CAPTURE[1] = 1;
    return NRF_TIMER1->CC[1];
}

static NOINLINE void poll_tasks(void) {
    static volatile bool ready[12];
    for (unsigned task = 0; task < sizeof ready; task++) {
        if (ready[task]) {
            ready[task] = false;
            note(task);
        }
    }
    if (flag) {
        flag = false;
        ready[fingerprint % sizeof ready] = true;
    }
}

static void mask_every_way(void) {
    uint32_t was = __get_PRIMASK();
    __disable_irq();
    poll_tasks();
    __set_PRIMASK(was);
    __set_BASEPRI_MAX(0x40);
    __set_BASEPRI(0);
    NVIC_DisableIRQ(RTC0_IRQn);
    NVIC_ClearPendingIRQ(RTC2_IRQn);
    NVIC_EnableIRQ(RTC0_IRQn);
}

/* The interrupt is let in half-way through a block of straight code. */
static void mask_in_nvic(void) {
    NVIC->ICER[0] = 1 << RTC0_IRQn;
    __asm volatile(".rept 12; nop; .endr");
    NVIC->ISER[0] = 1 << RTC0_IRQn;
    __asm volatile(".rept 12; nop; .endr");
}

static void write_the_same(void) {
    NRF_TEMP->EVENTS_DATARDY = 0;
    NRF_P0->OUTSET = 1 << 13;
    NRF_P0->OUTCLR = 1 << 14;
}

static void feed_watchdog(void) {
    if (!NRF_WDT->RUNSTATUS) {
        NRF_WDT->CRV = 150; /* it would run out between two interrupts */
        NRF_WDT->TASKS_START = 1;
    }
    NRF_WDT->RR[0] = WDT_RR_RR_Reload;
}

static void delay(void) {
    uint32_t left = 600000;
    __asm volatile("1: subs %0, #3; bhi 1b" : "+r"(left) : : "cc");
    note(now_ticks());
}

static void wait_on_systick(void) {
    SysTick->LOAD = 500000;
    SysTick->VAL = 0;
    SysTick->CTRL = SysTick_CTRL_ENABLE_Msk;
    while (SysTick->VAL > 100000) {
    }
    note(now_ticks());
}

/* A wrong result of any of these would end in r0, and the model would not be believed. */
static NOINLINE void use_every_instruction(void) {
    __asm volatile(
        "cmp r0, r0; sub sp, #16\n"
        "movw r0, #0x9e37; movt r0, #0xb979; ldr r1, =0x85ebca6b; movs r2, #7; mov r4, sp\n"
        ".macro mix; adc r0, r3, r0, ror #5; it vs; addvs r0, #1; it mi; addmi r0, #2; .endm\n"
        ".irp op, ands, eors, adcs, sbcs, orrs, bics, adds, subs, muls, cmp, cmn, tst, mvns, negs\n"
        "mov r3, r1; \\op r3, r0; mix; .endr\n"
        ".irp op, lsls, lsrs, asrs, rors\n"
        "mov r3, r1; \\op r3, r2; mix; \\op r3, r0, r2; mix; \\op r3, r1, #9; mix; .endr\n"
        ".irp op, ands, bics, orrs, orns, eors, adds, adcs, sbcs, subs, rsbs\n"
        "\\op r3, r0, #0xab00ab00; mix; \\op r3, r0, #0x8f000000; mix; \\op r3, r1, r0, asr #3; mix; .endr\n"
        ".irp op, sxtb, sxth, uxtb, uxth, rev, rev16, revsh, rbit, clz, rrxs, sxth.w, uxtb.w\n"
        "\\op r3, r0; mix; .endr\n"
        ".irp op, udiv, sdiv, mul, uxtab, sxtah; \\op r3, r1, r2; mix; .endr\n"
        ".irp op, umull, smull, umlal, smlal; \\op r3, r0, r1, r0; mix; .endr\n"
        ".irp op, ubfx, sbfx, bfi; \\op r3, r0, #5, #11; mix; .endr\n"
        "bfc r3, #3, #9; mix; mla r3, r0, r1, r2; mix; mls r3, r0, r1, r2; mix\n"
        "addw r3, r0, #0x987; mix; subw r3, r0, #0x789; mix; adr.w r3, 1f; mix\n"
        "strd r0, r1, [sp]; strh r1, [r4, #2]; strb r0, [r4, r2]; movs r2, #2\n"
        ".irp op, ldrb, ldrsb, ldrh, ldrsh; \\op r3, [r4, r2]; mix; \\op r3, [sp, #6]; mix; .endr\n"
        "ldr r3, [r4], #4; mix; ldr r3, [r4, #-4]!; mix; stmia r4!, {r0, r1}; ldmdb r4!, {r1, r3}; mix\n"
        "ldrd r1, r3, [r4]; mix; ldrex r3, [r4]; strex r3, r0, [r4]; mix; clrex\n"
        "tbb [pc, r2]; 1: .byte 2, 2, 3, 2; adds r0, #1; add sp, #16\n"
        "ldr r1, =tally; str r0, [r1]; b.w 2f; .ltorg; 2:"
        :
        :
        : "r0", "r1", "r2", "r3", "r4", "cc", "memory");
}

LOOP(poll_flag, )
LOOP(poll_table, poll_tasks())
LOOP(watch_rtc, poll_tasks(); every_20_ms(now_us()))
LOOP(watch_timer, every_20_ms(captured_us()))
LOOP(keep_time, last_time = captured_us() / 1000)
LOOP(mask, mask_every_way())
LOOP(mask_briefly, mask_in_nvic())
LOOP(rewrite, write_the_same())
LOOP(feed, feed_watchdog())
LOOP(pass_wfe, __SEV(); __WFE())
LOOP(count_rounds, tally++; long_tally += 50000)
LOOP(count_down, delay())
LOOP(watch_systick, wait_on_systick())
LOOP(read_unmodelled, (void)NRF_QDEC->ACC)
LOOP(compute, use_every_instruction())

/* These act at single counts, or remember all that they have read. */
LOOP(meet_count, if (NRF_RTC1->COUNTER == 1234) { tally++; })
LOOP(meet_pattern, if ((NRF_RTC1->COUNTER & 0x1FF) == 0x55) { tally++; })
LOOP(meet_round, if (++tally == 123456) { report("due", now_ticks()); })
LOOP(sum_counts, tally += NRF_RTC1->COUNTER)
LOOP(mix_counts, tally ^= NRF_RTC1->COUNTER)
LOOP(scramble, tally = tally * 5 + 1)

static void look_and_end(void) {
    look();
    if (done) {
        end();
        flush();
    }
}

void branch_to_itself(void) {
    begin();
    on_exception = look_and_end;
    for (;;) {
    }
}

void poll_dma(void) {
    static volatile uint8_t typed;
    open_console();
    NRF_UARTE0->RXD.PTR = (uint32_t)&typed;
    NRF_UARTE0->RXD.MAXCNT = 1;
    NRF_UARTE0->TASKS_STARTRX = 1;
    while (!typed) {
    }
    report("time", now_ticks());
}

void hang_on_flag(void) {
    while (!flag) {
    }
}

void hang_on_unmodelled(void) {
    while (!NRF_QDEC->ACC) {
        tally++;
    }
}

void count_for_ever(void) {
    for (;;) {
        tally++;
    }
}
