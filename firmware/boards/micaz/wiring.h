/* The MICAz's part of mote_port.h. Timer 0 counts ticks, and Timer 1 the fine time. */
#ifndef MICAZ_WIRING_H
#define MICAZ_WIRING_H

#include <avr/interrupt.h>
#include <stdbool.h>

#include "pins.h"

#define PORT_FINE_HZ (PORT_CLOCK_HZ / 8)
#define PORT_TICK_MASK 0xffU
#define PORT_LONGEST_ALARM 250U

/* The crystal takes 16,384 cycles to start, or less with other fuses. */
#define PORT_WAKE_TICKS 3

#define PORT_INLINE static inline __attribute__((always_inline))

PORT_INLINE void port_select_radio(void)
{
    PORTB &= (uint8_t)~B_RADIO_SELECT;
}

PORT_INLINE void port_deselect_radio(void)
{
    PORTB |= B_RADIO_SELECT;
}

PORT_INLINE void port_power_radio(void)
{
    PORTA |= A_RADIO_REGULATOR;
}

PORT_INLINE void port_end_radio_reset(void)
{
    PORTA |= A_RADIO_RESET;
}

PORT_INLINE void port_unpower_radio(void)
{
    PORTA &= (uint8_t)~(A_RADIO_REGULATOR | A_RADIO_RESET);
}

PORT_INLINE bool port_radio_fifo(void)
{
    return PINB & B_RADIO_FIFO;
}

PORT_INLINE bool port_radio_fifop(void)
{
    return PINE & E_RADIO_FIFOP;
}

PORT_INLINE bool port_radio_sfd(void)
{
    return PIND & D_RADIO_SFD;
}

PORT_INLINE bool port_radio_cca(void)
{
    return PIND & D_RADIO_CCA;
}

PORT_INLINE uint16_t port_fine_time(void)
{
    return TCNT1;
}

PORT_INLINE uint16_t port_tick_counter(void)
{
    return TCNT0;
}

PORT_INLINE void port_disable_interrupts(void)
{
    cli();
}

PORT_INLINE void port_enable_interrupts(void)
{
    sei();
}

/* Its crystal needs no tuning. */
PORT_INLINE void port_tune_clock(void)
{
}

#endif
