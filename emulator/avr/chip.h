/* An ATmega's processor on libsimavr, with its EEPROM and the probe. */
#ifndef CHIP_H
#define CHIP_H

#include <simavr/sim_avr.h>

#include "../core.h"

avr_t *chip_open(const core_setup *setup);

/* Runs one instruction, and meters it. */
void chip_step(avr_t *avr);

#endif
