/* The ATmega boards: UART0 at 115,200 baud, Timer 1 as the clock, and the EEPROM as storage. */
#include "../port.h"

#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <util/atomic.h>

#include "serial.inc"
#include "storage.inc"

#define TICK_MILLISECONDS 5U
#define TIMER_PRESCALER 64U

#ifndef TIMSK /* the ATmega328P's name */
#define TIMSK TIMSK1
#endif

static volatile uint32_t milliseconds;

ISR(TIMER1_COMPA_vect)
{
    milliseconds += TICK_MILLISECONDS;
}

void port_start(void)
{
    start_serial();
    TCCR1B = _BV(WGM12) | _BV(CS11) | _BV(CS10);
    OCR1A = PORT_CLOCK_HZ / TIMER_PRESCALER * TICK_MILLISECONDS / 1000 - 1;
    TIMSK = _BV(OCIE1A);
    sei();
}

uint32_t port_milliseconds(void)
{
    uint32_t now = 0;
    ATOMIC_BLOCK(ATOMIC_RESTORESTATE)
    {
        now = milliseconds;
    }
    return now;
}

/* A byte that arrives just before the sleep waits for the next tick. */
void port_sleep(void)
{
    if (ring_is_empty(&received)) {
        sleep_mode();
    }
}
