/* What the mote and the sink need of their hardware. uart.c and no_sensors.c provide it on a real
 * board, and rig/mesh on an emulated one. */
#ifndef DEVICES_H
#define DEVICES_H

#include "moteseal/mote.h"

void devices_start(moteseal_board *board);

/* After each start, and after a failure. `mote` has started only if `status` is MOTESEAL_OK. */
void devices_show(moteseal_mote *mote, moteseal_status status);

uint32_t clock_now(void);

/* The serial line's next byte, or -1 if none comes in time. Even a flood gives -1 now and then. */
int line_get(uint32_t wait_ms);
void line_put(void *context, uint8_t byte);

/* A round has begun: measure, and call moteseal_mote_sample. */
void sensors_sample(moteseal_mote *mote);

/* Bit v is set if actuator_act knows verb v. The node refuses the others. */
uint16_t actuator_verbs(void);

/* Gets each MOTESEAL_OBEY and MOTESEAL_OBEY_PIECE. The node has checked only that the key holds the
 * right `verb`, so do nothing that this right should not allow. Gives the result for
 * the sender, which is 0 for success. */
uint8_t actuator_act(const moteseal_action *command);

#endif
