#include "platforms/platform.h"

#include <assert.h>
#include <string.h>

#include "console/commands.h"
#include "console_messages.h"
#include "platforms/native/native.h"

static_assert(2 * PLATFORM_FLASH_BANK_BYTES == NATIVE_FLASH_BYTES, "the host keeps both banks");

extern const char __ehdr_start[];

void (*on_frame_prepared)(void);

static void (*job)(void);

static uint8_t input[CONSOLE_RECEIVE_BUFFER_BYTES];
static size_t arrived, consumed;

void native_serve(void) {
    static bool started;
    if (!started) {
        started = true;
        node_start();
    }
    node_service();
    if (job) {
        job();
        job = NULL;
        platform_request_service();
    }
}

void native_boot(native_host_t *new_host) {
    host = new_host;
    host->state.console_is_open = true;
    platform_request_service();
}

void native_type(const uint8_t *bytes, size_t count) {
    host->state.console_is_open = true;
    while (count--) {
        input[arrived++ % sizeof input] = *bytes++;
    }
    platform_request_service();
}

uint64_t platform_now_us(void) {
    return host->state.now_us;
}

uint8_t platform_on_command(uint8_t, const void *, size_t) {
    return COMMAND_UNKNOWN;
}

void platform_request_service(void) {
    native_request_service(&host->state);
}

void platform_set_alarm(uint64_t at_us) {
    schedule(EVENT_ALARM,
             at_us == PLATFORM_NEVER ? NATIVE_NEVER_NS : not_before_now(host->calls->air_ns(at_us)));
}

/* Nothing pre-empts an event. */
uint32_t platform_lock(void) {
    return 0;
}

void platform_unlock(uint32_t) {}

void platform_start_job(void (*new_job)(void)) {
    job = new_job;
}

bool platform_job_is_running(void) {
    return job != NULL;
}

void platform_random(uint8_t *bytes, size_t count) {
    host->calls->random(bytes, count);
}

uint64_t platform_device_id(void) {
    return host->device_id;
}

void platform_console_write(const uint8_t *bytes, size_t count) {
    host->calls->print(bytes, count);
}

int platform_console_read(void) {
    return consumed == arrived ? -1 : input[consumed++ % sizeof input];
}

void platform_console_close(void) {
    host->state.console_is_open = false;
}

bool platform_console_is_open(void) {
    return host->state.console_is_open;
}

static uint8_t *flash_at(unsigned bank, uint32_t offset) {
    return host->flash + bank * PLATFORM_FLASH_BANK_BYTES + offset;
}

void platform_flash_erase(unsigned bank) {
    memset(flash_at(bank, 0), 0xFF, PLATFORM_FLASH_BANK_BYTES);
}

void platform_flash_read(unsigned bank, uint32_t offset, void *bytes, size_t count) {
    memcpy(bytes, flash_at(bank, offset), count);
}

void platform_flash_write(unsigned bank, uint32_t offset, const void *bytes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        flash_at(bank, offset)[index] &= ((const uint8_t *)bytes)[index];
    }
}

uint32_t platform_code_address(const void *pointer) {
    return (uint32_t)((const char *)pointer - __ehdr_start);
}

void platform_reset(void) {
    host->calls->reset();
    __builtin_unreachable();
}

void platform_halt(void) {
    __builtin_trap();
}
