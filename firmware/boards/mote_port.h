/* What the MICAz and the TelosB provide beside port.h. Only a sink, built with -DPORT_IS_SINK=1,
 * has the serial port, and only it is interrupted when a frame has come. */
#ifndef MOTE_PORT_H
#define MOTE_PORT_H

#include "moteseal/flash.h"
#include "port.h"

#ifndef PORT_IS_SINK
#define PORT_IS_SINK 0
#endif

/* Each has the radio's pins, its timers and the masking of interrupts. */
#ifdef __AVR__
#include "micaz/wiring.h"
#else
#include "telosb/wiring.h"
#endif

/* The program defines this. The alarm calls it, with the radio held. */
void port_on_alarm(void);

/* Keeps the alarm and the radio from interrupting, and lets them again. They do not nest. */
void port_hold_radio(void);
void port_release_radio(void);

/* These two are for while the radio is held. A tick is 1/1024 s. The alarm may come early, and this
 * gives false if its time has passed. */
uint16_t port_ticks(void);
bool port_set_alarm(uint16_t now, uint16_t ticks);

/* For mote_clock.c: the timer interrupts when port_tick_counter reaches this. */
void port_compare_at(uint16_t tick);

/* Microseconds as a difference of port_fine_time, which runs while the processor does. */
#define PORT_FINE(microseconds) ((uint16_t)((microseconds) * (PORT_FINE_HZ / 64) / 15625))

/* Interrupts are disabled before and after. If it may sleep `deeply`, the alarm can be up to
 * PORT_WAKE_TICKS late. */
void port_await_interrupt(bool deeply);

/* Whether the serial port has a byte. */
bool port_has_input(void);

uint8_t port_exchange(uint8_t byte);

/* Sends `out` on the radio's bus, or fills `in`. The other is null. */
void port_transfer(void *context, const uint8_t *out, uint8_t *in, size_t size);

/* As moteseal_spi's, on the fine time. */
void port_wait(void *context, uint16_t microseconds);

MOTESEAL_MUST_USE moteseal_status port_open_flash(moteseal_flash *flash);

#endif
