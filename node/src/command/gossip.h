/* Beacons, by which a node gets a revocation or a command that it missed, or that junk crowded out.
 */
#ifndef MOTESEAL_COMMAND_GOSSIP_H
#define MOTESEAL_COMMAND_GOSSIP_H

#include "mode.h"
#include "timers.h"

/* Anyone can forge a beacon, so each kind of reply is given at most this often. */
#define MOTESEAL_ANSWER_GAP_MS UINT32_C(8000)

/* Bits of `wanted`: what the node will send once its rate limits allow. */
enum {
    MOTESEAL_WANT_HELP = 1, /* a beacon that asks for the last command, endorsed */
    MOTESEAL_WANT_BEACON = 2,
    MOTESEAL_WANT_SERVE = 4, /* the stored revocation */
};

moteseal_command_verdict moteseal_gossip_beacon(moteseal_commands *self, const uint8_t *frame,
                                                size_t size, const moteseal_command_now *now);
moteseal_command_verdict moteseal_gossip_endorsement(moteseal_commands *self, const uint8_t *frame,
                                                     size_t size);

/* Gives the size of a frame to broadcast, which is in the action, or 0. */
uint8_t moteseal_gossip_step(const moteseal_step *step);

#endif
