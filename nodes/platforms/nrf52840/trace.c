/* Each call is one write to a stimulus port of the ITM. A write goes into the ITM's FIFO only if the port is
 * enabled (TI's register descriptions of its Cortex-M3), and a reset disables all (ARM DDI 0337E,
 * table 11.19). That it neither faults nor stalls while DEMCR.TRCENA is 0 is recalled.
 *
 * The emulator tells it from an application's write by its value, and takes the arguments from the
 * registers; see emulators/renode/Tracing. */
#include "trace/trace.h"

#define WRITE_PORT(number) __asm volatile("mov ip, #0xE0000000; str ip, [ip, #4 * " #number "]; bx lr")

__attribute__((naked)) void trace_observe(const void *, uintptr_t, uintptr_t, trace_observer_t *) {
    WRITE_PORT(30);
}

__attribute__((naked)) void trace_note(uint8_t, const void *, size_t) {
    WRITE_PORT(31);
}
