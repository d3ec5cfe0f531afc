/* A mote's time, and its line to the medium of moteseal/boards/air.py, which stands in for lines.h.
 * Times are in picoseconds on the medium's clock. Each message is a line of text, with bytes in
 * hex.
 *
 *   The medium says    start TIME PPM MILLIVOLTS   once: the power comes on. PPM is the crystal's
 *                      hear TIME INTACT FRAME      a neighbour's preamble begins then
 *                      line BYTES, probe BYTES     for the UART, and for the probe
 *                      run KNOWN STOP              no other frame begins before KNOWN
 *   The mote says      send TIME FRAME             its own preamble begins then
 *                      line BYTES, probe BYTES     after the probe's, it waits for an answer
 *                      wait NEXT LISTENS PROCESSOR RADIO STACK
 *
 * A mote runs ahead as far as STOP while its receiver is off, and as far as KNOWN while it is on.
 * Then it waits. Unless it LISTENS and hears something, it does nothing before NEXT. PROCESSOR and
 * RADIO are the times that they have been awake. */
#ifndef AIR_H
#define AIR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NEVER UINT64_MAX
#define MICROSECOND UINT64_C(1000000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

extern uint64_t air_now;
extern unsigned air_millivolts;

/* The processor works for so long. */
void air_work(uint64_t duration);

/* It sleeps until then, or less: to the radio's next change, or a word from the medium. It counts
 * as awake if it `dozes`, with its main oscillator running. */
void air_sleep(uint64_t until, bool dozes);

/* The periods of the 32,768 Hz crystal since the power came on, and when it reaches a count. */
uint64_t crystal_count(void);
uint64_t crystal_time(uint64_t count);

void air_send(uint64_t start, const uint8_t *frame, size_t size);

/* Whether serial_take has a byte. */
bool serial_is_waiting(void);

#endif
