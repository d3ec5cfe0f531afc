/* The CC2420's commands and bits, from TI's data sheet SWRS041. The emulator includes this too. */
#ifndef CC2420_REGISTERS_H
#define CC2420_REGISTERS_H

/* A command's first byte. Those below CC2420_MAIN are strobes. */
enum {
    CC2420_SNOP = 0x00,
    CC2420_SXOSCON = 0x01,
    CC2420_SRXON = 0x03,
    CC2420_STXON = 0x04,
    CC2420_STXONCCA = 0x05,
    CC2420_SRFOFF = 0x06,
    CC2420_SXOSCOFF = 0x07,
    CC2420_SFLUSHRX = 0x08,
    CC2420_SFLUSHTX = 0x09,
    CC2420_MAIN = 0x10,
    CC2420_MDMCTRL0 = 0x11,
    CC2420_MDMCTRL1 = 0x12,
    CC2420_RSSI = 0x13,
    CC2420_RXCTRL1 = 0x17,
    CC2420_FSCTRL = 0x18,
    CC2420_SECCTRL0 = 0x19,
    CC2420_IOCFG0 = 0x1c,
    CC2420_TXFIFO = 0x3e,
    CC2420_RXFIFO = 0x3f,
    CC2420_READ = 0x40,
    CC2420_RAM = 0x80, /* with an address's low 7 bits. The next byte begins with the other 2 */
};

#define CC2420_RAM_READ 0x20U /* in that next byte */
#define CC2420_RAM_PANID 0x168U
#define CC2420_RAM_SHORTADR 0x16aU

/* The status, which answers each command's first byte. */
#define CC2420_XOSC16M_STABLE 0x40U
#define CC2420_TX_ACTIVE 0x08U
#define CC2420_RSSI_VALID 0x02U

#define CC2420_ADR_DECODE 0x0800U /* in MDMCTRL0 */
#define CC2420_AUTOACK 0x0010U
#define CC2420_FIFOP_THR 0x007fU /* in IOCFG0 */

#define CC2420_CRC_OK 0x80U /* in a received frame's last byte */

#endif
