/* The radio of a mote or a sink: sleeping_radio.c where the board has a CC2420, and wired_radio.c
 * elsewhere. */
#ifndef RADIO_H
#define RADIO_H

#include "moteseal/mote.h"

/* For a mote or a sink that has just started. */
void radio_start(moteseal_mote *mote);

/* As moteseal_mote_poll, but it sends the frames itself. */
moteseal_status radio_poll(moteseal_mote *mote, moteseal_action *action);

/* Carries out a MOTESEAL_SLEEP. A sink serves its gateway meanwhile. */
void radio_wait(moteseal_mote *mote, uint32_t wait_ms);

/* Waits for a minute. A node that has failed does so before it starts again, since each start
 * writes to its storage. */
#define REST_MS 60000U
void radio_rest(moteseal_mote *mote);

#endif
