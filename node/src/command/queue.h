/* Which unverified frames get a slot, and which gets the next verification. All that is used here
 * but endorsements can be forged, so it decides only the order, never what is accepted. */
#ifndef MOTESEAL_COMMAND_QUEUE_H
#define MOTESEAL_COMMAND_QUEUE_H

#include "mode.h"
#include "timers.h"

/* For a frame that passed the cheap checks. Gives QUEUED, BUSY or FORGED. */
moteseal_command_verdict moteseal_queue_offer(moteseal_commands *self, const uint8_t *frame,
                                              uint8_t size, uint16_t sender,
                                              const moteseal_command_now *now);

/* For a chunk that has the expected hash. Gives whether there was room. */
bool moteseal_queue_take_chunk(moteseal_commands *self, const uint8_t *frame, uint8_t size,
                               const uint8_t *digest, const moteseal_command_now *now);

/* The waiting slot whose digest starts with these MOTESEAL_SHORT_DIGEST_SIZE bytes, or null. */
moteseal_command_slot *moteseal_queue_find(const moteseal_commands *self, const uint8_t *digest);

/* The slot that is due, is not held, and that the rate limit allows, or null. */
moteseal_command_slot *moteseal_queue_next(const moteseal_step *step);

/* Remembers how a verification ended, and charges for one that failed. */
void moteseal_queue_settle(const moteseal_step *step, const moteseal_command_slot *slot,
                           bool authentic);

static inline moteseal_command_slot *moteseal_queue_end(const moteseal_commands *self)
{
    return self->config->queue + self->config->queue_size;
}

#endif
