/* A mote's external flash on SPI: the MICAz's AT45DB041, or the TelosB's M25P80. Its bytes follow
 * the processor's own in the storage file. The times are those of boards/flash_chips.py. */
#ifndef FLASH_CHIP_H
#define FLASH_CHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FLASH_CHIP_OFFSET 4096U /* in that file */

void flash_chip_open(void);
void flash_chip_select(bool selected);

/* What it sends while the next byte comes in, or 0 unless it is selected; and that byte. */
uint8_t flash_chip_output(void);
void flash_chip_input(uint8_t byte);

#endif
