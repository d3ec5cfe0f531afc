/* USART1, at 115,200 baud. */
#include "../receive_ring.h"
#include "processor.h"

#define BAUD 115200UL

/* Every other bit takes a cycle more. One has 69.44 at 8 MHz, and 36.41 on the TelosB. */
#define BAUD_MODULATION 0xaa

static volatile receive_ring received;

/* start.S calls this on an interrupt. */
void port_on_receive(void)
{
    ring_put(&received, BYTE(U1RXBUF));
}

static void start_serial(void)
{
    BYTE(P3SEL) |= USART1_PINS;
    BYTE(U1CTL) = EIGHT_BITS | SWRST;
    BYTE(U1TCTL) = USART_FROM_SMCLK;
    BYTE(U1BR0) = PORT_CLOCK_HZ / BAUD;
    BYTE(U1BR1) = 0;
    BYTE(U1MCTL) = BAUD_MODULATION;
    BYTE(ME2) |= USART1_RX | USART1_TX;
    BYTE(U1CTL) = EIGHT_BITS;
    BYTE(IE2) |= USART1_RX;
}

int port_serial_read(void)
{
    return ring_take(&received);
}

void port_serial_write(uint8_t byte)
{
    while (!(BYTE(IFG2) & USART1_TX)) {
    }
    BYTE(U1TXBUF) = byte;
}
