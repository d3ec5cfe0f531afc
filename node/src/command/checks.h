/* What a node can tell of a command or a revocation without verifying it. */
#ifndef MOTESEAL_COMMAND_CHECKS_H
#define MOTESEAL_COMMAND_CHECKS_H

#include "mode.h"

bool moteseal_is_well_formed(const moteseal_commands *self, const uint8_t *frame, uint8_t size);

/* The rest take a well-formed frame. */

/* Gives QUEUED for a command whose key and lifetime still hold. */
moteseal_command_verdict moteseal_check_validity(const moteseal_commands *self,
                                                 const uint8_t *frame,
                                                 const moteseal_command_now *now);

/* All the checks. Gives QUEUED if the frame passes. */
moteseal_command_verdict moteseal_check_cheaply(moteseal_commands *self, const uint8_t *frame,
                                                const moteseal_command_now *now);

/* Whether the checks need what the node has yet to get: a time, or a revocation's list. */
bool moteseal_must_hold(const moteseal_commands *self, const uint8_t *frame,
                        const moteseal_command_now *now);

#endif
