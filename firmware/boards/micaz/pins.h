/* Where the MICAz has its chips: a bit in each port. The emulator includes this too. */
#ifndef MICAZ_PINS_H
#define MICAZ_PINS_H

#define A_LEDS 0x07U /* lit when low */
#define A_FLASH_SELECT 0x08U
#define A_RADIO_REGULATOR 0x20U
#define A_RADIO_RESET 0x40U

#define B_RADIO_SELECT 0x01U
#define B_BUS_OUTPUTS 0x06U /* SCK and MOSI */
#define B_RADIO_FIFO 0x80U

#define D_FLASH_IN 0x04U
#define D_FLASH_OUT 0x08U
#define D_RADIO_SFD 0x10U
#define D_FLASH_CLOCK 0x20U
#define D_RADIO_CCA 0x40U

#define E_RADIO_FIFOP 0x40U /* also INT6 */

#endif
