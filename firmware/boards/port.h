/* What a board's folder provides to the programs in firmware/. */
#ifndef PORT_H
#define PORT_H

#include "moteseal/board.h"

/* Starts the clock and the serial port, and enables interrupts. */
void port_start(void);

/* Fills in what the board has of storage, entropy and a watchdog to feed. */
void port_describe(moteseal_board *board);

/* The supply's voltage, on the ATmega and MSP430 boards. Start the gauge PORT_GAUGE_MS before each
 * reading, which switches it off again. */
#define PORT_GAUGE_MS 18U
void port_start_gauge(void);
uint16_t port_millivolts(void);

/* Counts from port_start, and wraps. */
uint32_t port_milliseconds(void);

/* The next byte received, or -1. Bytes are buffered while the program is busy; those that do
 * not fit are lost. */
int port_serial_read(void);

/* Waits until the transmitter has room. */
void port_serial_write(uint8_t byte);

/* Sleeps until a byte arrives, or for a few milliseconds. */
void port_sleep(void);

#endif
