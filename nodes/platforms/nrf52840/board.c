/* What a physical board does for the controller, where an emulator would do it from outside. */
#include "console/console.h"
#include "console/records.h"
#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/phy.h"
#include "platforms/nrf52840/sleep.h"
#include "platforms/nrf52840/usage.h"
#include "support/timers.h"

#define FLASH_BYTES (1024 * 1024)
#define REPORT_EVERY_US 1000000

static void report_usage(void *unused);

static node_timer_t report_timer = {.fire = report_usage};

static void report_usage(void *) {
    uint32_t lock = platform_lock();
    usage_is_counted = true;
    usage_count_radio(phy_is_on());
    spent_t totals = usage_totals;
    totals.busy_us = sleep_busy_us();
    platform_unlock(lock);
    totals.tx_power_dbm = (int8_t)NRF_RADIO->TXPOWER;
    records_add(KIND_SPENT, &totals, sizeof totals);
    records_send();
    timers_start(&report_timer, report_timer.at_us + REPORT_EVERY_US);
}

/* As zlib has it, four bits at a time. */
static uint32_t flash_crc32(uint32_t count) {
    uint32_t table[16], crc = ~0u;
    for (uint32_t nibble = 0; nibble < 16; nibble++) {
        table[nibble] = nibble;
        for (unsigned bit = 0; bit < 4; bit++) {
            table[nibble] = table[nibble] >> 1 ^ (table[nibble] & 1) * 0xEDB88320u;
        }
    }
    const uint8_t *volatile first = NULL; /* the compiler takes address 0 for no address */
    for (const uint8_t *next = first; count--; next++) {
        crc ^= *next;
        crc = crc >> 4 ^ table[crc & 15];
        crc = crc >> 4 ^ table[crc & 15];
    }
    return ~crc;
}

uint8_t platform_on_command(uint8_t kind, const void *body, size_t size) {
    if (kind == KIND_IDENTIFY && size == sizeof(identify_t)) {
        uint32_t count = ((const identify_t *)body)->flash_bytes;
        identity_t identity = {flash_crc32(count < FLASH_BYTES ? count : 0), platform_device_id()};
        records_send_alone(KIND_IDENTITY, &identity, sizeof identity, "", 0);
    } else if (kind == KIND_REPORT_USAGE && size == sizeof(report_usage_t)) {
        timers_start(&report_timer, ((const report_usage_t *)body)->first_us);
    } else if (kind == KIND_RESTART && size == sizeof(restart_t)) {
        records_send();
        for (unsigned bank = 0; bank < 2 && ((const restart_t *)body)->erases_settings; bank++) {
            platform_flash_erase(bank);
        }
        platform_reset();
    } else {
        return COMMAND_UNKNOWN;
    }
    return COMMAND_DONE;
}
