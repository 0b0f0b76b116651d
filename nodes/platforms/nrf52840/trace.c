/* Each call is one write to a stimulus port of the ITM, which a chip ignores while that port is off (ARMv7-M
 * Architecture Reference Manual, C1, as recalled). The emulator takes the arguments from the registers; see
 * emulators/renode/Tracing. */
#include "trace/trace.h"

#define WRITE_PORT(number) __asm volatile("mov ip, #0xE0000000; str r0, [ip, #4 * " #number "]; bx lr")

__attribute__((naked)) void trace_observe(const void *, uintptr_t, uintptr_t, trace_observer_t *) {
    WRITE_PORT(30);
}

__attribute__((naked)) void trace_note(uint8_t, const void *, size_t) {
    WRITE_PORT(31);
}
