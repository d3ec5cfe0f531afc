/* The CC2420, after TI's data sheet SWRS041, in its buffered mode and without its AES. A frame that
 * overlaps another is spoilt. What a real chip would ignore or garble ends the emulation instead.
 */
#ifndef CC2420_H
#define CC2420_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Its inputs. `resets` is RESETn low, and `selected` is CSn low. */
void cc2420_set_pins(bool regulator, bool resets, bool selected);

/* A byte on the bus. It gives 0 unless it is selected. */
uint8_t cc2420_exchange(uint8_t byte);

/* Its outputs. */
bool cc2420_fifo(void);
bool cc2420_fifop(void);
bool cc2420_sfd(void);
bool cc2420_cca(void);

/* The rest is for air.c, which calls cc2420_advance at each cc2420_due. */
extern uint64_t cc2420_due;
void cc2420_advance(void);

/* `frame` has its checksum. */
void cc2420_hear(uint64_t start, const uint8_t *frame, size_t size, bool is_intact);
bool cc2420_is_on(void);
bool cc2420_listens(void);

/* With its synthesizer on: calibrating, receiving or sending. */
uint64_t cc2420_time_awake(void);

#endif
