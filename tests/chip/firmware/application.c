/* Applications on the project's own platform, nodes/platforms/nrf52840/. Each is the body of the service. */
#include <string.h>

#include "console/records.h"
#include "platforms/nrf52840/chip.h"
#include "platforms/nrf52840/contexts.h"
#include "platforms/phy.h"

#define SERVICE(name) void name([[maybe_unused]] uint32_t argument)

static unsigned services;

static void write_text(const char *text) {
    platform_console_write((const uint8_t *)text, strlen(text));
}

static void report(const char *name, uint64_t value) {
    char digits[] = "=................\n";
    for (int place = 16; place > 0; place--, value >>= 4) {
        digits[place] = "0123456789abcdef"[value & 15];
    }
    write_text(name);
    write_text(digits);
}

void node_start(void) {
    phy_init();
}

void node_service(void) {
    ((void (*)(uint32_t))(uint32_t)platform_device_id())(platform_device_id() >> 32 & 0xFFFFFF);
    services++;
}

void records_fail(const void *, const char *, ...) {
    report("failed", 1);
    platform_halt();
}

/* The argument is the period in milliseconds. */
SERVICE(tell_time) {
    static uint64_t due_us;
    uint64_t now_us = platform_now_us();
    if (now_us >= due_us) {
        report("now_us", now_us);
        due_us += argument * 1000ull;
    }
    platform_set_alarm(due_us);
}

/* Reads the time without pause, with interrupts off, across the first wrap. */
SERVICE(watch_wrap) {
    uint64_t before_us = platform_now_us(), longest_step_us = 0;
    if (before_us < 511999000) {
        platform_set_alarm(511999000);
        return;
    }
    uint32_t lock = platform_lock();
    while (before_us < 512001000 && longest_step_us < 1000) {
        uint64_t now_us = platform_now_us();
        longest_step_us = now_us - before_us > longest_step_us ? now_us - before_us : longest_step_us;
        before_us = now_us;
    }
    platform_unlock(lock);
    report("longest_step_us", longest_step_us);
    report("after_us", platform_now_us());
}

static volatile uint32_t job_stack, job_sum;

static void add_up(void) {
    job_stack = (uint32_t)__builtin_frame_address(0);
    for (uint32_t term = 1; term <= 400000; term++) {
        job_sum += term;
    }
}

SERVICE(run_job) {
    if (services == 0) {
        platform_start_job(add_up);
    }
    if (platform_job_is_running()) {
        tell_time(5);
    } else if (job_sum) {
        report("job_sum", job_sum);
        report("job_stack", job_stack);
        report("service_stack", (uint32_t)__builtin_frame_address(0));
        job_sum = 0;
    }
}

static void fill_stack(void) {
    volatile uint8_t bytes[1024 * job_sum];
    for (size_t index = 0; index < sizeof bytes; index++) {
        bytes[index] = 0;
    }
}

/* The argument is the job's use of its stack, in KiB. */
SERVICE(run_deep_job) {
    if (services == 0) {
        job_sum = argument;
        platform_start_job(fill_stack);
    } else {
        report("finished", 1);
    }
}

/* Closes the console at the start, and after each full stop. */
SERVICE(echo) {
    bool closes = services == 0;
    for (int next; (next = platform_console_read()) >= 0;) {
        report("input", (uint64_t)next);
        closes = next == '.';
    }
    if (closes) {
        platform_console_close();
    }
    report("open", platform_console_is_open());
}

SERVICE(sum_input) {
    static uint32_t count, sum;
    for (int next; (next = platform_console_read()) >= 0;) {
        sum += (uint32_t)next * ++count;
        if (count == argument) {
            report("weighted_sum", sum);
        }
    }
}

/* More than the console's buffer holds. */
static void flood(void) {
    for (unsigned line = 0; line < 200; line++) {
        report("line", line);
    }
}

/* With an argument, it is the PHY's interrupt that writes. */
SERVICE(flood_console) {
    if (argument) {
        phy_start_timer(100);
    } else {
        flood();
        platform_halt();
    }
}

void phy_on_timer(void) {
    flood();
    platform_halt();
}

SERVICE(keep_settings) {
    uint32_t words[2];
    platform_flash_read(1, PLATFORM_FLASH_BANK_BYTES - sizeof words, words, sizeof words);
    report("found", words[1]);
    if (words[1] == UINT32_MAX) {
        platform_flash_write(1, PLATFORM_FLASH_BANK_BYTES - sizeof words, (uint32_t[]){1, 2}, sizeof words);
        platform_flash_erase(0);
        platform_reset();
    }
    platform_flash_erase(1);
    platform_flash_read(1, PLATFORM_FLASH_BANK_BYTES - sizeof words, words, sizeof words);
    report("found", words[1]);
}

/* The handler that a real chip would enter at a fault. */
SERVICE(enter_fault_handler) {
    NVIC->ICER[0] = ~0u; /* as at the priority of a fault */
    report("last_words", 1);
    ((void (*const *)(void))SCB->VTOR)[16 + HardFault_IRQn]();
}

static const uint8_t frame[20] = {1};

/* The argument's lowest byte is the power in dBm. */
SERVICE(transmit) {
    if (services == 0) {
        platform_set_alarm(5000);
        return;
    }
    uint32_t lock = platform_lock();
    phy_configure(&(phy_settings_t){.tx_power_dbm = (int8_t)argument, .cca_threshold_dbm = -75});
    phy_transmit(frame, sizeof frame, 26, true);
    platform_unlock(lock);
}

SERVICE(acknowledge) {
    uint32_t lock = platform_lock();
    phy_listen(26);
    platform_unlock(lock);
}

/* TIMER3 runs from the END of this node's frame to the END of the answer. */
void phy_on_transmitted(void) {
    connect_ppi(10, &NRF_RADIO->EVENTS_END, &NRF_TIMER3->TASKS_CAPTURE[0]);
    NRF_PPI->CHENSET = 1u << 10;
    NRF_TIMER3->TASKS_START = 1;
    phy_listen(26);
}

void phy_on_received(const uint8_t *, uint8_t length, int8_t rssi_dbm, uint8_t lqi) {
    if (length == sizeof frame) {
        phy_acknowledge(frame, 5);
    }
    report("length", length);
    report("loss_db", (uint64_t)-rssi_dbm);
    report("lqi", lqi);
    report("answered_us", NRF_TIMER3->CC[0]);
}

void phy_on_channel_busy(void) {
    report("busy", 1);
}

void phy_on_energy(int8_t) {}
void phy_on_transmitting(uint8_t *) {}
void phy_on_alarm(void) {}

/* Every 10 ms it works for as many rounds as the argument says. After 2000 times it reports and sleeps. */
SERVICE(count_busy_time) {
    static uint64_t due_us;
    if (services == 0) {
        sleep_busy_us();
    }
    for (volatile uint32_t round = 0; round < argument; round++) {
    }
    if (services < 2000) {
        platform_set_alarm(due_us += 10000);
    } else {
        report("busy_us", sleep_busy_us());
    }
}
