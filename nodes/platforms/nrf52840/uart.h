#pragma once

void uart_init(void);
void uart_on_timer(void);
/* Works with interrupts off. */
void uart_drain(void);

void UARTE0_IRQHandler(void);
void GPIOTE_IRQHandler(void);
