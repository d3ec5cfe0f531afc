/* What a mote tells the station of the commands that target it. It says each once, and again when
 * the station recalls it, so it needs no acknowledgement. docs/formats/mesh.md has the format. */
#ifndef MOTESEAL_MOTE_OUTCOMES_H
#define MOTESEAL_MOTE_OUTCOMES_H

#include "moteseal/mote.h"

/* Remembers one of the command protocol's answers, in place of the oldest. */
void moteseal_outcomes_add(moteseal_mote *mote, const uint8_t *answer, bool is_due);

/* Takes a recall, or other nodes' outcomes on their way up. */
void moteseal_outcomes_take(moteseal_mote *mote, const uint8_t *message, uint8_t size);

/* Takes at most one signature. */
MOTESEAL_MUST_USE moteseal_status moteseal_outcomes_step(moteseal_mote *mote);

#endif
