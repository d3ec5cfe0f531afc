#include "flash.h"

#include <string.h>

#include "../../firmware/boards/msp430/registers.h"
#include "../storage.h"
#include "peripherals.h"

#define ADDRESS_SPACE 0x10000
#define DIVIDER_BITS 0x3f
#define SLOWEST_CLOCK_HZ 257000
#define FASTEST_CLOCK_HZ 476000
#define WRITE_PERIODS 35U /* of that clock */
#define ERASE_PERIODS 4819U

static const core_setup *chip;
static uint8_t *storage;
static uint8_t operation, timing = FLASH_FROM_MCLK | 2, lock = LOCK; /* as after a reset */

void flash_open(const core_setup *setup)
{
    if (setup->flash_address < FLASH_START || setup->flash_address % FLASH_SEGMENT_SIZE != 0 ||
        setup->flash_address + setup->flash_size != ADDRESS_SPACE) {
        fail("the image must reach from a segment of flash to the interrupt vectors");
    }
    chip = setup;
    storage = storage_bytes(setup->flash_address - FLASH_START);
}

const uint8_t *flash_at(uint16_t address)
{
    return address >= chip->flash_address ? &chip->flash[address - chip->flash_address]
                                          : &storage[address - FLASH_START];
}

void flash_write(uint16_t address, const uint8_t *bytes, size_t size)
{
    if ((lock & LOCK) || (operation != WRT && operation != ERASE)) {
        fail("the firmware wrote to locked flash, at 0x%04x", address);
    }
    if (address >= chip->flash_address) {
        fail("the firmware wrote to its own image, at 0x%04x", address);
    }
    if (peripherals_supply_is_low()) {
        fail("the firmware changed the flash on a supply below 2.7 V");
    }
    const uint32_t clock_hz = chip->clock_hz / ((timing & DIVIDER_BITS) + 1U);
    if (clock_hz < SLOWEST_CLOCK_HZ || clock_hz > FASTEST_CLOCK_HZ) {
        fail("the flash controller's clock is out of range");
    }
    const unsigned periods = operation == ERASE ? ERASE_PERIODS : WRITE_PERIODS;
    peripherals_await_flash(periods * ((timing & DIVIDER_BITS) + 1U));
    const size_t offset = address - FLASH_START;
    if (operation == ERASE) {
        memset(&storage[offset - offset % FLASH_SEGMENT_SIZE], 0xff, FLASH_SEGMENT_SIZE);
        operation = 0;
        return;
    }
    for (size_t i = 0; i < size; i++) {
        storage[offset + i] &= bytes[i];
    }
}

void flash_control(uint16_t address, uint16_t value)
{
    if ((value & 0xff00) != FWKEY) {
        fail("the firmware gave the flash controller a wrong key");
    }
    if (address == FCTL1) {
        operation = (uint8_t)value;
    } else if (address == FCTL2) {
        timing = (uint8_t)value;
    } else {
        lock = (uint8_t)value;
    }
}
