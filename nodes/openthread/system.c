/* OpenThread's alarm, entropy, flash, reset and assertions. */
#include <openthread/platform/alarm-micro.h>
#include <openthread/platform/alarm-milli.h>
#include <openthread/platform/entropy.h>
#include <openthread/platform/flash.h>
#include <openthread/platform/misc.h>
#include <openthread/platform/time.h>

#include "console/records.h"
#include "platforms/division.h"
#include "platforms/platform.h"
#include "support/timers.h"

static void fire_alarm(void *instance) {
    otPlatAlarmMilliFired(instance);
}

static node_timer_t alarm_timer = {.fire = fire_alarm};

uint64_t otPlatTimeGet(void) {
    return platform_now_us();
}

uint32_t otPlatAlarmMilliGetNow(void) {
    return (uint32_t)divide(platform_now_us(), 1000);
}

void otPlatAlarmMilliStartAt(otInstance *instance, uint32_t from_ms, uint32_t delay_ms) {
    uint64_t now_ms = divide(platform_now_us(), 1000);
    uint32_t passed_ms = (uint32_t)now_ms - from_ms;
    alarm_timer.context = instance;
    timers_start(&alarm_timer, (now_ms + (delay_ms > passed_ms ? delay_ms - passed_ms : 0)) * 1000);
}

void otPlatAlarmMilliStop(otInstance *) {
    timers_stop(&alarm_timer);
}

static void fire_micro_alarm(void *instance) {
    otPlatAlarmMicroFired(instance);
}

static node_timer_t micro_alarm_timer = {.fire = fire_micro_alarm};

uint32_t otPlatAlarmMicroGetNow(void) {
    return (uint32_t)platform_now_us();
}

void otPlatAlarmMicroStartAt(otInstance *instance, uint32_t from_us, uint32_t delay_us) {
    uint64_t now_us = platform_now_us();
    uint32_t passed_us = (uint32_t)now_us - from_us;
    micro_alarm_timer.context = instance;
    timers_start(&micro_alarm_timer, now_us + (delay_us > passed_us ? delay_us - passed_us : 0));
}

void otPlatAlarmMicroStop(otInstance *) {
    timers_stop(&micro_alarm_timer);
}

otError otPlatEntropyGet(uint8_t *bytes, uint16_t count) {
    platform_random(bytes, count);
    return OT_ERROR_NONE;
}

void otPlatFlashInit(otInstance *) {}

uint32_t otPlatFlashGetSwapSize(otInstance *) {
    return PLATFORM_FLASH_BANK_BYTES;
}

void otPlatFlashErase(otInstance *, uint8_t bank) {
    platform_flash_erase(bank);
}

void otPlatFlashRead(otInstance *, uint8_t bank, uint32_t offset, void *bytes, uint32_t count) {
    platform_flash_read(bank, offset, bytes, count);
}

void otPlatFlashWrite(otInstance *, uint8_t bank, uint32_t offset, const void *bytes, uint32_t count) {
    platform_flash_write(bank, offset, bytes, count);
}

void otPlatReset(otInstance *) {
    records_send();
    platform_reset();
}

otPlatResetReason otPlatGetResetReason(otInstance *) {
    return OT_PLAT_RESET_REASON_UNKNOWN;
}

void otPlatAssertFail(const char *file, int line) {
    records_fail(__builtin_return_address(0), "assertion at %s:%d", file, line);
}
