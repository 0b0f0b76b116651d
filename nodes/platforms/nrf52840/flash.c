#include <string.h>

#include "platforms/nrf52840/chip.h"

#define PAGE_BYTES 4096

extern uint8_t settings_flash[];

static uint8_t *address_of(unsigned bank, uint32_t offset) {
    return settings_flash + bank * PLATFORM_FLASH_BANK_BYTES + offset;
}

static void wait_until_ready(void) {
    while (!NRF_NVMC->READY) {
    }
}

static void set_mode(uint32_t mode) {
    NRF_NVMC->CONFIG = mode;
    __DSB();
}

void platform_flash_erase(unsigned bank) {
    set_mode(NVMC_CONFIG_WEN_Een);
    for (uint32_t offset = 0; offset < PLATFORM_FLASH_BANK_BYTES; offset += PAGE_BYTES) {
        NRF_NVMC->ERASEPAGE = (uint32_t)address_of(bank, offset);
        wait_until_ready();
    }
    set_mode(NVMC_CONFIG_WEN_Ren);
}

void platform_flash_read(unsigned bank, uint32_t offset, void *bytes, size_t count) {
    memcpy(bytes, address_of(bank, offset), count);
}

void platform_flash_write(unsigned bank, uint32_t offset, const void *bytes, size_t count) {
    set_mode(NVMC_CONFIG_WEN_Wen);
    for (size_t done = 0; done < count; done += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const uint8_t *)bytes + done, sizeof word);
        *(volatile uint32_t *)address_of(bank, offset + done) = word;
        wait_until_ready();
    }
    set_mode(NVMC_CONFIG_WEN_Ren);
}
