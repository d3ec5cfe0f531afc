/* UART0, at 115,200 baud. */
#include <avr/interrupt.h>

#include "../receive_ring.h"

#define BAUD 115200UL

#ifndef USART0_RX_vect /* the ATmega328P's name */
#define USART0_RX_vect USART_RX_vect
#endif

static volatile receive_ring received;

ISR(USART0_RX_vect)
{
    ring_put(&received, UDR0);
}

static void start_serial(void)
{
    UCSR0A = _BV(U2X0);
    UBRR0L = (PORT_CLOCK_HZ / 4 / BAUD + 1) / 2 - 1;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

int port_serial_read(void)
{
    return ring_take(&received);
}

void port_serial_write(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}
