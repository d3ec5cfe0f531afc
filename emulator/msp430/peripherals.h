/* What the port uses of the clocks, the supply's supervisor, the watchdog, USART1 and Timer A; and
 * the probe. Every clock runs at the board's frequency from reset. */
#ifndef PERIPHERALS_H
#define PERIPHERALS_H

#include <stdbool.h>
#include <stdint.h>

#define NO_INTERRUPT (-1)

void peripherals_open(uint32_t clock_hz);

uint16_t peripherals_read(uint16_t address);
void peripherals_write(uint16_t address, uint16_t value);

/* Whether the supply is too low to change the flash. */
bool peripherals_supply_is_low(void);

/* The flash controller stops the processor for so many cycles, on a board that models that. */
void peripherals_await_flash(unsigned cycles);

void peripherals_advance(unsigned cycles);

/* Advances to the next byte or tick, waiting for it in real time. */
void peripherals_sleep(void);

/* The vector of the most urgent request, whose flag this clears, or NO_INTERRUPT. */
int peripherals_take_interrupt(void);

#endif
