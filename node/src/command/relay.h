/* The life of a verified frame: delivered once, relayed, repeated, and kept to help neighbours. */
#ifndef MOTESEAL_COMMAND_RELAY_H
#define MOTESEAL_COMMAND_RELAY_H

#include "mode.h"
#include "timers.h"

#define MOTESEAL_MOST_REPEATS 8

/* For a slot whose frame is verified. */
void moteseal_relay_begin(moteseal_commands *self, moteseal_command_slot *slot);

/* Sets the action if something is due. */
MOTESEAL_MUST_USE moteseal_status moteseal_relay_step(const moteseal_step *step);

/* A number that differs by node, by frame and by `draw`. Anyone can predict it. */
uint8_t moteseal_relay_lot(const moteseal_commands *self, const moteseal_command_slot *slot,
                           uint8_t draw);

#endif
