/* The console: UARTE0 at 1 Mbaud, with no interrupt for each byte.
 *
 * Input goes round a DMA buffer while TIMER1 counts it. Its first byte interrupts; the rest is polled for.
 */
#include "platforms/nrf52840/uart.h"

#include <string.h>

#include "console_messages.h"
#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/clock.h"
#include "platforms/nrf52840/pins.h"
#include "platforms/nrf52840/rtc.h"
#include "platforms/nrf52840/sleep.h"
#include "trace/activity.h"

#define OUTPUT_BYTES 2048u
#define POLL_US 1000
#define WAKE_BYTE_PASSED_US 100

#define RX_PIN_CONFIG (GPIO_PIN_CNF_PULL_Pullup << GPIO_PIN_CNF_PULL_Pos)
#define WAKE_ON_LOW (GPIO_PIN_CNF_SENSE_Low << GPIO_PIN_CNF_SENSE_Pos)

static uint8_t output[OUTPUT_BYTES];
static volatile uint32_t written, sent, sending;
static bool transmitter_on;

static uint8_t input[CONSOLE_RECEIVE_BUFFER_BYTES];
static volatile uint32_t arrived, consumed;
static volatile enum { CLOSED, CLOSING, WAKING, OPEN } receiver;

static void set_power(void) {
    if (transmitter_on || receiver != CLOSED) {
        clock_request(CLOCK_FOR_CONSOLE);
        NRF_UARTE0->ENABLE = UARTE_ENABLE_ENABLE_Enabled;
    } else {
        NRF_UARTE0->ENABLE = UARTE_ENABLE_ENABLE_Disabled;
        clock_release(CLOCK_FOR_CONSOLE);
    }
}

static void send_next(void) {
    uint32_t start = sent % OUTPUT_BYTES;
    uint32_t waiting = written - sent;
    sending = waiting < OUTPUT_BYTES - start ? waiting : OUTPUT_BYTES - start;
    NRF_UARTE0->TXD.PTR = (uint32_t)&output[start];
    NRF_UARTE0->TXD.MAXCNT = sending;
    NRF_UARTE0->TASKS_STARTTX = 1;
}

static void serve_transmitter(void) {
    if (take_event(&NRF_UARTE0->EVENTS_ENDTX) && sending) {
        sent += sending;
        sending = 0;
        if (written != sent) {
            send_next();
        } else {
            NRF_UARTE0->TASKS_STOPTX = 1;
        }
    }
    if (take_event(&NRF_UARTE0->EVENTS_TXSTOPPED)) {
        transmitter_on = written != sent;
        if (transmitter_on) {
            send_next();
        } else {
            set_power();
        }
    }
}

static uint32_t count_input(void) {
    NRF_TIMER1->TASKS_CAPTURE[0] = 1;
    return NRF_TIMER1->CC[0];
}

static void open_receiver(void) {
    receiver = OPEN;
    arrived = consumed = 0;
    set_power();
    NRF_TIMER1->TASKS_CLEAR = 1;
    NRF_TIMER1->TASKS_START = 1;
    NRF_UARTE0->SHORTS = UARTE_SHORTS_ENDRX_STARTRX_Msk;
    NRF_UARTE0->EVENTS_RXDRDY = 0;
    NRF_UARTE0->INTENSET = UARTE_INTENSET_RXDRDY_Msk;
    NRF_UARTE0->TASKS_STARTRX = 1;
}

/* A byte that came after the stop would otherwise lead the next input, without having been counted. */
static void empty_fifo(void) {
    NRF_UARTE0->EVENTS_ENDRX = 0;
    NRF_UARTE0->TASKS_FLUSHRX = 1;
    while (!take_event(&NRF_UARTE0->EVENTS_ENDRX)) {
    }
}

static void wake(void) {
    receiver = WAKING;
    rtc_call_console_after(WAKE_BYTE_PASSED_US);
}

void UARTE0_IRQHandler(void) {
    CORE_NOTE(CONSOLE_WOKE);
    serve_transmitter();
    if ((NRF_UARTE0->INTEN & UARTE_INTEN_RXDRDY_Msk) && NRF_UARTE0->EVENTS_RXDRDY) {
        NRF_UARTE0->INTENCLR = UARTE_INTENCLR_RXDRDY_Msk;
        rtc_call_console_after(POLL_US);
    }
    if (take_event(&NRF_UARTE0->EVENTS_RXTO) && receiver != OPEN) {
        /* The pin misses a byte that is at its stop bit already. */
        if (receiver == CLOSING && count_input() != consumed) {
            NRF_P0->PIN_CNF[CONSOLE_RX_PIN] = RX_PIN_CONFIG;
            wake();
        }
        NRF_TIMER1->TASKS_SHUTDOWN = 1; /* erratum 78: a timer that is only stopped still draws current */
        empty_fifo();
        receiver = receiver == CLOSING ? CLOSED : receiver;
        set_power();
    }
}

/* An application's pins share the event, so the latch tells whether a byte has come. */
void GPIOTE_IRQHandler(void) {
    take_event(&NRF_GPIOTE->EVENTS_PORT);
    bool has_edges = pins_count_edges();
    if (NRF_P0->LATCH & 1u << CONSOLE_RX_PIN) {
        NRF_P0->PIN_CNF[CONSOLE_RX_PIN] = RX_PIN_CONFIG;
        NRF_P0->LATCH = 1u << CONSOLE_RX_PIN;
        if (receiver != OPEN) {
            wake();
        }
        has_edges |= pins_count_edges(); /* one may have changed while the byte held DETECT high */
    }
    if (has_edges) {
        platform_request_service();
    }
}

void uart_on_timer(void) {
    CORE_NOTE(CONSOLE_WOKE);
    if (receiver == WAKING) {
        open_receiver();
        platform_request_service();
    } else if (receiver == OPEN) {
        NRF_UARTE0->EVENTS_RXDRDY = 0;
        uint32_t count = count_input();
        if (count == arrived) {
            NRF_UARTE0->INTENSET = UARTE_INTENSET_RXDRDY_Msk;
            return;
        }
        arrived = count;
        rtc_call_console_after(POLL_US);
        platform_request_service();
    }
}

void uart_init(void) {
    NRF_P0->OUTSET = 1u << CONSOLE_TX_PIN; /* holds the line idle while the UARTE is off */
    NRF_P0->DIRSET = 1u << CONSOLE_TX_PIN;
    NRF_P0->PIN_CNF[CONSOLE_RX_PIN] = RX_PIN_CONFIG;
    NRF_UARTE0->PSEL.TXD = CONSOLE_TX_PIN;
    NRF_UARTE0->PSEL.RXD = CONSOLE_RX_PIN;
    NRF_UARTE0->BAUDRATE = UARTE_BAUDRATE_BAUDRATE_Baud1M;
    NRF_UARTE0->RXD.PTR = (uint32_t)input;
    NRF_UARTE0->RXD.MAXCNT = sizeof input;
    NRF_UARTE0->INTENSET = UARTE_INTENSET_ENDTX_Msk | UARTE_INTENSET_TXSTOPPED_Msk | UARTE_INTENSET_RXTO_Msk;
    NRF_TIMER1->MODE = TIMER_MODE_MODE_LowPowerCounter;
    NRF_TIMER1->BITMODE = TIMER_BITMODE_BITMODE_32Bit;
    connect_ppi(PPI_COUNT_CONSOLE_BYTES, &NRF_UARTE0->EVENTS_RXDRDY, &NRF_TIMER1->TASKS_COUNT);
    NRF_PPI->CHENSET = 1u << PPI_COUNT_CONSOLE_BYTES;
    NRF_GPIOTE->INTENSET = GPIOTE_INTENSET_PORT_Msk;
    open_receiver();
    enable_interrupt(UART0_UARTE0_IRQn, PRIORITY_DRIVER);
    enable_interrupt(GPIOTE_IRQn, PRIORITY_DRIVER);
}

void uart_drain(void) {
    while (transmitter_on) {
        serve_transmitter();
    }
}

static bool is_full(void) {
    return written - sent == OUTPUT_BYTES;
}

/* A failure may be reported from a handler that the UARTE can neither pre-empt nor wake: that one polls. */
static void await_room(void) {
    uint32_t exception = __get_IPSR();
    bool may_sleep = exception == 0 || exception == 16 + PendSV_IRQn;
    while (is_full()) {
        uint32_t lock = platform_lock();
        serve_transmitter();
        if (may_sleep && is_full()) {
            sleep_until_interrupt();
        }
        platform_unlock(lock);
    }
}

void platform_console_write(const uint8_t *bytes, size_t count) {
    while (count) {
        await_room();
        uint32_t start = written % OUTPUT_BYTES;
        size_t size = OUTPUT_BYTES - (written - sent);
        size = size < OUTPUT_BYTES - start ? size : OUTPUT_BYTES - start;
        size = size < count ? size : count;
        memcpy(&output[start], bytes, size);
        bytes += size;
        count -= size;
        uint32_t lock = platform_lock();
        written += size;
        if (!transmitter_on) {
            transmitter_on = true;
            set_power();
            send_next();
        }
        platform_unlock(lock);
    }
}

int platform_console_read(void) {
    return consumed == arrived ? -1 : input[consumed++ % sizeof input];
}

void platform_console_close(void) {
    uint32_t lock = platform_lock();
    if (receiver == OPEN && count_input() == consumed) {
        receiver = CLOSING;
        NRF_P0->PIN_CNF[CONSOLE_RX_PIN] = RX_PIN_CONFIG | WAKE_ON_LOW;
        NRF_UARTE0->INTENCLR = UARTE_INTENCLR_RXDRDY_Msk;
        NRF_UARTE0->SHORTS = 0;
        NRF_UARTE0->TASKS_STOPRX = 1;
    }
    platform_unlock(lock);
}

bool platform_console_is_open(void) {
    return receiver == OPEN;
}
