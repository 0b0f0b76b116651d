/* The legacy SPI and TWI masters, SPIM3, and the QSPI with its flash. */
#include <string.h>

#include "bench.h"

#define SELECT_PIN 17
#define SENSOR 0x44
#define XIP 0x12000000

KEPT static uint8_t sent[512] __attribute__((aligned(4))), received[512] __attribute__((aligned(4)));

static void report_received(const char *name, unsigned count) {
    for (unsigned index = 0; index < count; index++) {
        report(name, received[index]);
    }
}

/* With a second byte always waiting in TXD, as nrfx has it. */
PROGRAM(identify_by_legacy_spi) {
    NRF_SPI2->FREQUENCY = SPI_FREQUENCY_FREQUENCY_M1;
    NRF_SPI2->ENABLE = SPI_ENABLE_ENABLE_Enabled;
    trace("READY", &NRF_SPI2->EVENTS_READY);
    NRF_P0->DIRSET = 1u << SELECT_PIN;
    wait_until_us(1000);
    NRF_SPI2->TXD = 0x9F;
    NRF_SPI2->TXD = 0;
    for (unsigned index = 0; index < 4; index++) {
        await(&NRF_SPI2->EVENTS_READY);
        received[index] = NRF_SPI2->RXD;
        if (index < 2) {
            NRF_SPI2->TXD = 0;
        }
    }
    report_received("id", 4);
}

static void start_fast_spim(uint32_t rate) {
    sent[0] = 0x9F;
    NRF_SPIM3->PSEL.CSN = SELECT_PIN;
    NRF_SPIM3->IFTIMING.CSNDUR = 64;
    NRF_SPIM3->FREQUENCY = rate;
    NRF_SPIM3->TXD.PTR = (uint32_t)sent;
    NRF_SPIM3->TXD.MAXCNT = 1;
    NRF_SPIM3->RXD.PTR = (uint32_t)received;
    NRF_SPIM3->RXD.MAXCNT = 100;
    NRF_SPIM3->ENABLE = SPIM_ENABLE_ENABLE_Enabled;
    trace("ENDTX", &NRF_SPIM3->EVENTS_ENDTX);
    trace("END", &NRF_SPIM3->EVENTS_END);
    wait_until_us(1000);
    NRF_SPIM3->TASKS_START = 1;
}

/* The argument is the top byte of FREQUENCY. */
PROGRAM(identify_by_fast_spim) {
    start_fast_spim(argument << 24);
    await(&NRF_SPIM3->EVENTS_END);
    report_received("id", 4);
}

PROGRAM(suspend_spim) {
    start_fast_spim(SPIM_FREQUENCY_FREQUENCY_M1);
    wait_until_us(1013);
    NRF_SPIM3->TASKS_SUSPEND = 1;
    wait_until_us(2000);
    NRF_SPIM3->TASKS_RESUME = 1;
    await(&NRF_SPIM3->EVENTS_END);
    report_received("id", 4);
}

static void open_legacy_twi(uint32_t address) {
    NRF_TWI1->ADDRESS = address;
    NRF_TWI1->ENABLE = TWI_ENABLE_ENABLE_Enabled;
    wait_until_us(2000);
    NRF_TWI1->TASKS_STARTTX = 1;
    NRF_TWI1->TXD = 0xE0;
}

/* In the order of nrfx_twi. */
PROGRAM(measure_by_legacy_twi) {
    trace("TXDSENT", &NRF_TWI1->EVENTS_TXDSENT);
    open_legacy_twi(SENSOR);
    await(&NRF_TWI1->EVENTS_TXDSENT);
    NRF_TWI1->TASKS_STOP = 1;
    await(&NRF_TWI1->EVENTS_STOPPED);
    wait_until_us(5000);
    NRF_TWI1->SHORTS = TWI_SHORTS_BB_SUSPEND_Msk;
    NRF_TWI1->TASKS_STARTRX = 1;
    for (unsigned index = 0; index < 3; index++) {
        await(&NRF_TWI1->EVENTS_RXDREADY);
        wait_until_us(5200 + 200 * index);
        received[index] = NRF_TWI1->RXD;
        if (index == 1) {
            NRF_TWI1->SHORTS = TWI_SHORTS_BB_STOP_Msk;
        }
        NRF_TWI1->TASKS_RESUME = 1;
    }
    await(&NRF_TWI1->EVENTS_STOPPED);
    report("more", NRF_TWI1->EVENTS_RXDREADY);
    report_received("answer", 3);
}

PROGRAM(miss_by_legacy_twi) {
    open_legacy_twi(SENSOR + 1);
    await(&NRF_TWI1->EVENTS_ERROR);
    NRF_TWI1->TASKS_STOP = 1;
    await(&NRF_TWI1->EVENTS_STOPPED);
    report("ERRORSRC", NRF_TWI1->ERRORSRC);
    WORD(NRF_TWI1_BASE + 0xFFC) = 0;
    WORD(NRF_TWI1_BASE + 0xFFC) = 1;
    report("ENABLE", NRF_TWI1->ENABLE);
}

PROGRAM(enable_slave) {
    NRF_SPIS0->ENABLE = SPIS_ENABLE_ENABLE_Enabled;
}

static void run_qspi(volatile uint32_t *start, uint32_t value) {
    *start = value;
    while (!NRF_QSPI->EVENTS_READY) {
        __WFE();
    }
    NRF_QSPI->EVENTS_READY = 0;
    NVIC_ClearPendingIRQ(QSPI_IRQn);
}

static void open_qspi(void) {
    SCB->SCR = SCB_SCR_SEVONPEND_Msk;
    NRF_QSPI->INTENSET = QSPI_INTENSET_READY_Msk;
    run_qspi(&NRF_QSPI->TASKS_ACTIVATE, 1); /* while it is disabled, as nrfx does for anomaly 215 */
    NRF_QSPI->IFCONFIG1 = 3u << QSPI_IFCONFIG1_SCKFREQ_Pos; /* 8 MHz */
    NRF_QSPI->ENABLE = 1;
    run_qspi(&NRF_QSPI->TASKS_ACTIVATE, 1);
}

static uint32_t instruct(uint32_t command, uint32_t data_bytes, uint32_t data) {
    NRF_QSPI->CINSTRDAT0 = data;
    run_qspi(&NRF_QSPI->CINSTRCONF, command | (1 + data_bytes) << QSPI_CINSTRCONF_LENGTH_Pos);
    return NRF_QSPI->CINSTRDAT0;
}

static void read_flash(uint32_t address, uint32_t count) {
    NRF_QSPI->READ.SRC = address;
    NRF_QSPI->READ.DST = (uint32_t)received;
    NRF_QSPI->READ.CNT = count;
    run_qspi(&NRF_QSPI->TASKS_READSTART, 1);
}

PROGRAM(identify_by_qspi) {
    open_qspi();
    report("id", instruct(0x9F, 3, 0));
    instruct(0xB9, 0, 0);
    report("id", instruct(0x9F, 3, 0));
    wait_until_us(1000);
    report("id", instruct(0x9F, 3, 0));
    instruct(0x5A | QSPI_CINSTRCONF_LFEN_Msk, 0, 0);
    instruct(QSPI_CINSTRCONF_LFEN_Msk, 4, 0);
    report("SFDP", instruct(QSPI_CINSTRCONF_LFEN_Msk | QSPI_CINSTRCONF_LFSTOP_Msk, 4, 0));
}

/* Its first boot writes across two pages' ends, and its second reads and erases. The argument is IFCONFIG0.
 */
PROGRAM(store_by_qspi) {
    open_qspi();
    for (unsigned index = 0; index < sizeof sent; index++) {
        sent[index] = index / 2;
    }
    if (!(instruct(0x05, 1, 0) & 0x40)) {
        instruct(0x01 | QSPI_CINSTRCONF_WREN_Msk, 1, 0x40);
        NRF_QSPI->IFCONFIG0 = argument;
        NRF_QSPI->WRITE.DST = 0x1080;
        NRF_QSPI->WRITE.SRC = (uint32_t)sent;
        NRF_QSPI->WRITE.CNT = sizeof sent;
        run_qspi(&NRF_QSPI->TASKS_WRITESTART, 1);
        report("written", now_ticks());
        return;
    }
    NRF_QSPI->IFCONFIG0 = argument;
    wait_until_us(1000);
    read_flash(0x1080, sizeof received);
    report("read", now_ticks());
    report("differs", memcmp(sent, received, sizeof sent));
    NRF_QSPI->XIPOFFSET = 0x1000;
    report("XIP", WORD(XIP + 0x84));
    report("XIP", *(volatile uint8_t *)(XIP + 0x87));
    NRF_QSPI->ERASE.PTR = 0x1000;
    run_qspi(&NRF_QSPI->TASKS_ERASESTART, 1);
    report("busy", instruct(0x05, 1, 0));
    if (argument) {
        memset(received, WORD(XIP + 0x84), 4);
    } else {
        read_flash(0x1080, 4);
    }
    report("erased", now_ticks());
    report_received("left", 4);
}

PROGRAM(read_in_place_too_soon) {
    report("XIP", WORD(XIP));
}
