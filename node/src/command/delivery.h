/* What a target does with an authentic command: it saves it, delivers it, and answers. */
#ifndef MOTESEAL_COMMAND_DELIVERY_H
#define MOTESEAL_COMMAND_DELIVERY_H

#include "mode.h"
#include "timers.h"

/* For a verified command. Sets the slot's stage, and the action's verdict. */
MOTESEAL_MUST_USE moteseal_status moteseal_delivery_decide(const moteseal_step *step,
                                                           moteseal_command_slot *slot);

/* For a slot at the stage DELIVER or REFUSE. It sets the action, unless the payload is long. */
void moteseal_delivery_step(const moteseal_step *step, moteseal_command_slot *slot);

/* Sets the action to deliver these bytes of the command that `answer` names. If the action says
 * that they are the last, the next poll answers ACTED. */
void moteseal_delivery_give(const moteseal_step *step, uint8_t kind, const uint8_t *answer,
                            const uint8_t *bytes, uint8_t size);

/* Makes this the ledger's answer, which the next poll saves and gives. */
void moteseal_delivery_expect(moteseal_commands *self, const uint8_t *answer, uint8_t outcome);

/* Sets the action if an answer is expected. */
MOTESEAL_MUST_USE moteseal_status moteseal_delivery_answer(const moteseal_step *step);

#endif
