#include "running/entry.h"

static_assert(OWN_OFFSET(host_stack) == -64 && OWN_OFFSET(ram) == -48 && OWN_OFFSET(budget) == -8);

// Each call of the emulated core puts its return address and the host's on the stack. The first pair matches
// no return.
asm(R"(
    .intel_syntax noprefix
    .pushsection .text
    .set host_stack, -64
    .set ram, -48
    .set budget, -8

    .macro function name
        .globl \name
        .hidden \name
        .type \name, @function
        .p2align 4
    \name:
    .endm

    function EnterCode
        .irp register, rbp, rbx, r12, r13, r14, r15
            push \register
        .endr
        mov r14, rdi
        mov [r14 + host_stack], rsp
        mov r13, [r14 + ram]
        mov r15d, [r14 + budget]
        .rept 3
            push -1
        .endr
        jmp rsi

    function AbandonCode
        mov r14, rdi
        mov eax, esi
        jmp 1f

    function LeaveCode
        mov [r14 + budget], r15d
    1:  mov rsp, [r14 + host_stack]
        .irp register, r15, r14, r13, r12, rbx, rbp
            pop \register
        .endr
        ret

    .macro slow name, shape
        function \name
        mov [r14 + budget], r15d
        mov rdx, r14
        mov ecx, \shape
        push rax
        call SlowAccess
        pop rcx
        mov r15d, [r14 + budget]
        ret
    .endm

    .irp bytes, 1, 2, 4, 8
        slow SlowLoad\bytes, \bytes
        slow SlowStore\bytes, -\bytes
    .endr

    .popsection
    .att_syntax
)");
