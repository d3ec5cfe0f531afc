/* The TelosB's part of mote_port.h. Timer A counts quarters of ticks, and Timer B the fine time. */
#ifndef TELOSB_WIRING_H
#define TELOSB_WIRING_H

#include <stdbool.h>

#include "../msp430/processor.h"
#include "pins.h"

#define PORT_FINE_HZ (PORT_CLOCK_HZ / 8)
#define PORT_TICK_MASK 0x3fffU
#define PORT_LONGEST_ALARM 0x2000U
#define PORT_WAKE_TICKS 0

#define PORT_INLINE static inline __attribute__((always_inline))

PORT_INLINE void port_select_radio(void)
{
    BYTE(P4OUT) &= (uint8_t)~P4_RADIO_SELECT;
}

PORT_INLINE void port_deselect_radio(void)
{
    BYTE(P4OUT) |= P4_RADIO_SELECT;
}

PORT_INLINE void port_power_radio(void)
{
    BYTE(P4OUT) |= P4_RADIO_REGULATOR;
}

PORT_INLINE void port_end_radio_reset(void)
{
    BYTE(P4OUT) |= P4_RADIO_RESET;
}

PORT_INLINE void port_unpower_radio(void)
{
    BYTE(P4OUT) &= (uint8_t)~(P4_RADIO_REGULATOR | P4_RADIO_RESET);
}

PORT_INLINE bool port_radio_fifo(void)
{
    return BYTE(P1IN) & P1_RADIO_FIFO;
}

PORT_INLINE bool port_radio_fifop(void)
{
    return BYTE(P1IN) & P1_RADIO_FIFOP;
}

PORT_INLINE bool port_radio_sfd(void)
{
    return BYTE(P4IN) & P4_RADIO_SFD;
}

PORT_INLINE bool port_radio_cca(void)
{
    return BYTE(P1IN) & P1_RADIO_CCA;
}

PORT_INLINE uint16_t port_fine_time(void)
{
    return WORD(TBR);
}

PORT_INLINE void port_disable_interrupts(void)
{
    __asm__ volatile("dint\n nop" : : : "memory");
}

PORT_INLINE void port_enable_interrupts(void)
{
    __asm__ volatile("eint" : : : "memory");
}

uint16_t port_tick_counter(void);

/* Moves the DCO one step towards PORT_CLOCK_HZ, in two ticks. */
void port_tune_clock(void);

#endif
