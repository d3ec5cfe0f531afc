/* What the simulation of a flood needs beyond the inner loop: to see messages, and to forge some.
 */
#ifndef MOTESEAL_SIMULATOR_COMMANDS_H
#define MOTESEAL_SIMULATOR_COMMANDS_H

#include "simulator.h"

/* After the event TAPPED: copies the whole message that the frame is part of, and gives its size.
 * Gives 0 unless it is one of moteseal/command.h. */
uint8_t moteseal_sim_flooded(const moteseal_sim_node *node, uint8_t message[MOTESEAL_MESSAGE_MAX]);

/* Writes one frame of a broadcast in the name of `sender`, under the link's key as `node` has it.
 * `counter` is that of the first frame. Gives its size, or 0 if the message has fewer frames. */
uint8_t moteseal_sim_forge(const moteseal_sim_node *node, uint8_t frame[MOTESEAL_FRAME_MAX],
                           const uint8_t *message, uint8_t size, uint16_t sender, uint32_t counter,
                           uint8_t index);

#endif
