/* From reset to running drivers, and back. */
#include <string.h>

#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/clock.h"
#include "platforms/nrf52840/contexts.h"
#include "platforms/nrf52840/identity.h"
#include "platforms/nrf52840/phy.h"
#include "platforms/nrf52840/rtc.h"
#include "platforms/nrf52840/uart.h"

typedef void (*handler_t)(void);

extern uint8_t data_start[], data_end[], data_image[], bss_start[], bss_end[];
extern uint32_t main_stack_top[];
extern handler_t constructors_start[], constructors_end[];

/* It must not trap: a fault in here locks the core up, and that resets the chip. */
static void unexpected_exception(void) {
    __disable_irq();
    uart_drain();
    for (;;) {
        __WFI();
    }
}

void Reset_Handler(void) {
    NRF_POWER->DCDCEN = 1;
    NRF_NVMC->ICACHECNF = NVMC_ICACHECNF_CACHEEN_Msk;
    memcpy(data_start, data_image, (size_t)(data_end - data_start));
    memset(bss_start, 0, (size_t)(bss_end - bss_start));
    for (handler_t *constructor = constructors_start; constructor < constructors_end; constructor++) {
        (*constructor)();
    }
    NVIC_SetPriority(PendSV_IRQn, PRIORITY_SERVICE);
    clock_init(phy_on_clock_stable);
    rtc_init(uart_on_timer);
    uart_init();
    contexts_start();
}

#define VECTOR(interrupt) [16 + interrupt]

/* An interrupt that is never enabled needs no entry. */
__attribute__((section(".vectors"), used)) static const handler_t vectors[16 + 48] = {
    (handler_t)main_stack_top,
    Reset_Handler,
    VECTOR(NonMaskableInt_IRQn) = unexpected_exception,
    VECTOR(HardFault_IRQn) = unexpected_exception,
    VECTOR(PendSV_IRQn) = PendSV_Handler,
    VECTOR(CLOCK_POWER_IRQn) = CLOCK_POWER_IRQHandler,
    VECTOR(RADIO_IRQn) = RADIO_IRQHandler,
    VECTOR(UART0_UARTE0_IRQn) = UARTE0_IRQHandler,
    VECTOR(GPIOTE_IRQn) = GPIOTE_IRQHandler,
    VECTOR(TIMER0_IRQn) = TIMER0_IRQHandler,
    VECTOR(RNG_IRQn) = RNG_IRQHandler,
    VECTOR(RTC1_IRQn) = RTC1_IRQHandler,
};

void platform_reset(void) {
    __disable_irq();
    uart_drain();
    NVIC_SystemReset();
}

void platform_halt(void) {
    __disable_irq();
    uart_drain();
    __builtin_trap();
}
