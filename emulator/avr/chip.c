#include "chip.h"

#include <simavr/avr_eeprom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../firmware/boards/avr/probe_registers.h"
#include "../lines.h"
#include "../meter.h"
#include "../storage.h"

#define OUT_MASK 0xfe0f
#define OUT_SPH 0xbe0e
#define OUT_SPL 0xbe0d

static uint8_t read_probe(avr_t *avr, avr_io_addr_t address, void *unused)
{
    (void)avr, (void)unused;
    return address == PROBE_DATA_ADDRESS ? probe_data_read() : probe_control_read();
}

static void write_probe(avr_t *avr, avr_io_addr_t address, uint8_t value, void *unused)
{
    (void)avr, (void)unused;
    (address == PROBE_DATA_ADDRESS ? probe_data_write : probe_control_write)(value);
}

static void connect_eeprom(const avr_t *avr)
{
    for (avr_io_t *io = avr->io_port; io != NULL; io = io->next) {
        if (strcmp(io->kind, "eeprom") == 0) {
            avr_eeprom_t *eeprom = (avr_eeprom_t *)io;
            free(eeprom->eeprom);
            eeprom->eeprom = storage_bytes(eeprom->size);
        }
    }
}

static uint16_t opcode_at(const avr_t *avr, avr_flashaddr_t address)
{
    return (uint16_t)(avr->flash[address] | avr->flash[address + 1] << 8);
}

/* simavr 1.6 takes some ADIW and SBIW for two words when it skips them. It only looks at the
 * next instruction for that, so hide such a one during the step before it. */
static int step(avr_t *avr)
{
    const avr_flashaddr_t next = avr->pc + 2;
    const uint16_t opcode = opcode_at(avr, next);
    if ((opcode & 0xfe0c) != 0x960c) {
        return avr_run(avr);
    }
    const uint16_t current = opcode_at(avr, avr->pc);
    const bool is_skip = (current & 0xfc00) == 0x1000 || (current & 0xfc08) == 0xfc00 ||
                         (current & 0xfd00) == 0x9900;
    avr->flash[next + 1] = is_skip ? 0 : avr->flash[next + 1];
    const int state = avr_run(avr);
    avr->flash[next + 1] = (uint8_t)(opcode >> 8);
    return state;
}

static void log_errors(avr_t *avr, const int level, const char *format, va_list arguments)
{
    (void)avr;
    if (level == LOG_ERROR) {
        (void)vfprintf(stderr, format, arguments);
    }
}

avr_t *chip_open(const core_setup *setup)
{
    avr_global_logger_set(log_errors);
    avr_t *avr = avr_make_mcu_by_name(setup->chip);
    if (avr == NULL || avr_init(avr) != 0) {
        fail("simavr has no %s", setup->chip);
    }
    avr->frequency = setup->clock_hz;
    avr->run_cycle_limit = 1; /* one instruction for each avr_run */
    memcpy(avr->flash, setup->flash, setup->flash_size);
    for (avr_io_addr_t address = PROBE_DATA_ADDRESS; address <= PROBE_CONTROL_ADDRESS; address++) {
        avr_register_io_read(avr, address, read_probe, NULL);
        avr_register_io_write(avr, address, write_probe, NULL);
    }
    connect_eeprom(avr);
    return avr;
}

void chip_step(avr_t *avr)
{
    static bool stack_is_half_set;
    const avr_flashaddr_t address = avr->pc;
    const avr_cycle_count_t before = avr->cycle;
    const int state = step(avr);
    if (state != cpu_Running && state != cpu_Sleeping) {
        fail("the firmware stopped at 0x%x", address);
    }
    meter_instruction(address, (uint32_t)(avr->cycle - before));

    const uint16_t out = opcode_at(avr, address) & OUT_MASK;
    stack_is_half_set = out == OUT_SPH || (stack_is_half_set && out != OUT_SPL);
    if (!stack_is_half_set) {
        meter_stack((uint32_t)(avr->data[R_SPH] << 8 | avr->data[R_SPL]) + 1);
    }
}
