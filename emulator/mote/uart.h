/* A mote's UART, with one byte of buffer each way. `bit` is how long the firmware makes one. */
#ifndef UART_H
#define UART_H

#include <stdbool.h>
#include <stdint.h>

/* Takes in the byte that has arrived, if any, and gives when the next will. */
uint64_t uart_advance(uint64_t bit);

bool uart_has_byte(void);
uint8_t uart_read(void);

bool uart_has_room(void);
void uart_write(uint8_t byte, uint64_t bit);

#endif
