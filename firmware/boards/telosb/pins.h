/* Where the TelosB has its chips: a bit in each port. The emulator includes this too. */
#ifndef TELOSB_PINS_H
#define TELOSB_PINS_H

#define P1_RADIO_FIFOP 0x01U
#define P1_RADIO_FIFO 0x08U
#define P1_RADIO_CCA 0x10U

#define P4_RADIO_SFD 0x02U
#define P4_RADIO_SELECT 0x04U
#define P4_FLASH_POWER 0x08U
#define P4_FLASH_SELECT 0x10U
#define P4_RADIO_REGULATOR 0x20U
#define P4_RADIO_RESET 0x40U
#define P4_FLASH_HOLD 0x80U

#define P5_LEDS 0x70U /* lit when low */

#endif
