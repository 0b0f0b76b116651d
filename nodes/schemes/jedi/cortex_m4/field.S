/* Arithmetic modulo BLS12-381's p on twelve 32-bit words, under blst's names and arguments.
 *
 * Nothing branches on a value, and UMAAL takes one cycle whatever its operands. p has 381 bits, so no sum here
 * overflows 384. A result may be written over an operand.
 */
    .syntax unified
    .thumb

.macro function name
    .section .text.\name, "ax", %progbits
    .global \name
    .type \name, %function
    .balign 4
\name:
.endm

/* Stores the low six words of a op b at r0, and leaves the high six in r4 to r9, with the carry flag. */
.macro combine first, next
    ldm     r1!, {r4-r9}
    ldm     r2!, {r10-r12}
    \first  r4, r4, r10
    \next   r5, r5, r11
    \next   r6, r6, r12
    ldm     r2!, {r10-r12}
    \next   r7, r7, r10
    \next   r8, r8, r11
    \next   r9, r9, r12
    stm     r0, {r4-r9}
    ldm     r1, {r4-r9}
    ldm     r2!, {r10-r12}
    \next   r4, r4, r10
    \next   r5, r5, r11
    \next   r6, r6, r12
    ldm     r2, {r10-r12}
    \next   r7, r7, r10
    \next   r8, r8, r11
    \next   r9, r9, r12
.endm

/* Adds three words of p, from r3 on, times lr, which is 0 or 1. The carry is in r1. */
.macro add_three_of_p x, y, z
    ldm     r3!, {r10-r12}
    umaal   \x, r1, r10, lr
    umaal   \y, r1, r11, lr
    umaal   \z, r1, r12, lr
.endm

/* void sub_mod_384(out, a, b, p). It also reduces any a below 2p, when b is p. */
function sub_mod_384
    push    {r4-r11, lr}
.Lsubtract:
    combine subs, sbcs
    sbc     lr, lr, lr
    negs    lr, lr                  /* 1 after a borrow */
    add     r2, r0, #24
    stm     r2, {r4-r9}
    movs    r1, #0
    .rept 2
    ldm     r0, {r4-r9}
    add_three_of_p r4, r5, r6
    add_three_of_p r7, r8, r9
    stm     r0!, {r4-r9}
    .endr
    pop     {r4-r11, pc}
    .size sub_mod_384, . - sub_mod_384

/* void add_mod_384(out, a, b, p) */
function add_mod_384
    push    {r4-r11, lr}
    combine adds, adcs
    add     r2, r0, #24
    stm     r2, {r4-r9}
.Lreduce:
    mov     r1, r0
    mov     r2, r3
    b.w     .Lsubtract
    .size add_mod_384, . - add_mod_384

/* The multiplication's frame. */
    .equ SUM, 0                     /* sixteen words */
    .equ OUT, 64
    .equ A, 68
    .equ B, 72
    .equ P, 76
    .equ FRAME, 84                  /* with the nine saved registers, a multiple of 8 */

/* Adds word * (r4..r7) and the carries r8..r11 to `low`, and moves the carries up by a word. */
.macro column low, word
    umaal   \low, r8, \word, r4
    umaal   r8, r9, \word, r5
    umaal   r9, r10, \word, r6
    umaal   r10, r11, \word, r7
.endm

/* Adds (twelve words at r12) * (r4..r7) to the sum, which then moves down by `shift` bytes.
 * The four words above those twelve are left in r8..r11. */
.macro row shift, is_first=0
    umull   r8, r9, lr, lr          /* lr is zero, and this clears two registers at once */
    umull   r10, r11, lr, lr
    .irp offset, 0, 8, 16, 24, 32, 40
    .if \is_first
    umull   r0, r1, lr, lr
    .else
    ldrd    r0, r1, [sp, #SUM + \offset]
    .endif
    ldrd    r2, r3, [r12, #\offset]
    column  r0, r2
    column  r1, r3
    .if \offset >= \shift
    strd    r0, r1, [sp, #SUM + \offset - \shift]
    .endif
    .endr
.endm

/* One 128-bit step of Montgomery's method: sum = (sum + a * b[step] + p * m) / 2^128. */
.macro montgomery_step step
    ldrd    r12, r0, [sp, #A]
    ldrd    r4, r5, [r0, #16 * \step]
    ldrd    r6, r7, [r0, #16 * \step + 8]
    row     0, (\step==0)
    strd    r8, r9, [sp, #SUM + 48]
    strd    r10, r11, [sp, #SUM + 56]

    /* m = sum * -1/p modulo 2^128, which clears the sum's low four words. */
    ldm     sp, {r0-r3}
    adr     r12, .Lnegated_inverse
    ldm     r12, {r8-r11}
    umull   r4, r5, r0, r8
    movs    r6, #0
    umlal   r5, r6, r0, r9
    movs    r7, #0
    umlal   r6, r7, r0, r10
    mla     r7, r0, r11, r7
    movs    r0, #0
    umlal   r5, r0, r1, r8
    umaal   r6, r0, r1, r9
    mla     r7, r1, r10, r7
    add     r7, r7, r0
    umlal   r6, r7, r2, r8
    mla     r7, r2, r9, r7
    mla     r7, r3, r8, r7

    ldr     r12, [sp, #P]
    row     16
    ldrd    r0, r1, [sp, #SUM + 48]
    ldrd    r2, r3, [sp, #SUM + 56]
    adds    r8, r8, r0
    adcs    r9, r9, r1
    adcs    r10, r10, r2
    adc     r11, r11, r3
    .if \step < 2
    strd    r8, r9, [sp, #SUM + 32]
    strd    r10, r11, [sp, #SUM + 40]
    .endif
.endm

/* void mul_mont_384(out, a, b, p, n0): a * b / 2^384. One operand is below p, and the other below 2^383. */
function mul_mont_384
    push    {r4-r11, lr}
    sub     sp, #FRAME
    strd    r0, r1, [sp, #OUT]
    strd    r2, r3, [sp, #B]
    mov     lr, #0
    montgomery_step 0
    montgomery_step 1
    montgomery_step 2
    ldr     r12, [sp, #OUT]
    ldm     sp, {r0-r7}
    stm     r12, {r0-r11}
    mov     r0, r12
    ldr     r3, [sp, #P]
    add     sp, #FRAME
    b.w     .Lreduce
    .balign 4
.Lnegated_inverse:
    .word 0xfffcfffd, 0x89f3fffc, 0xd9d113e8, 0x286adb92
    .size mul_mont_384, . - mul_mont_384
