#include "delivery.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "chain.h"
#include "ledger.h"
#include "terms.h"
#include "window.h"

static uint8_t *last_answer(moteseal_commands *self)
{
    return &self->ledger[MOTESEAL_LEDGER_ANSWER];
}

MOTESEAL_ONE_COPY static void write_answer(const moteseal_commands *self,
                                           const moteseal_command_slot *slot, uint8_t outcome,
                                           uint8_t *answer)
{
    const uint8_t *frame = slot->frame;
    memcpy(&answer[MOTESEAL_ANSWER_SIGNER], &frame[MOTESEAL_FRAME_SIGNER], 2);
    memcpy(&answer[MOTESEAL_ANSWER_ISSUED], &frame[MOTESEAL_FRAME_COUNTER], MOTESEAL_WORD_SIZE);
    memcpy(&answer[MOTESEAL_ANSWER_DIGEST], slot->digest, sizeof slot->digest);
    answer[MOTESEAL_ANSWER_OUTCOME] = outcome;
    answer[MOTESEAL_ANSWER_RESULT] = 0;
    answer[MOTESEAL_ANSWER_TO_GROUP] =
        frame[0] != MOTESEAL_FRAME_ADDRESSED ||
        (moteseal_terms_flags(self, frame) & MOTESEAL_TERMS_TO_CLUSTER) != 0 ||
        moteseal_half_decode(&frame[MOTESEAL_FRAME_TARGET]) == MOTESEAL_ALL_NODES;
}

MOTESEAL_SMALL moteseal_status moteseal_delivery_decide(const moteseal_step *step,
                                                        moteseal_command_slot *slot)
{
    moteseal_commands *self = step->self;
    const moteseal_command_verdict verdict = moteseal_terms_judge(self, slot->frame);
    uint8_t mark[MOTESEAL_MARK_SIZE];
    moteseal_mark_of(slot->frame, mark);
    step->action->verdict = verdict;
    /* A target that is occupied now must not obey a later copy, after it has said that it refused.
     */
    const bool is_saved =
        verdict == MOTESEAL_COMMAND_ACCEPTED || verdict == MOTESEAL_COMMAND_OCCUPIED;
    if (!moteseal_trail_add(self, mark) && !is_saved) {
        self->tokens--; /* replays of true commands are junk too */
    }
    if (verdict == MOTESEAL_COMMAND_ACCEPTED) {
        slot->stage = MOTESEAL_SLOT_DELIVER;
        write_answer(self, slot, MOTESEAL_OUTCOME_CUT, last_answer(self));
        self->ledger[MOTESEAL_LEDGER_HAS_ANSWER] = true;
    } else if (verdict != MOTESEAL_COMMAND_RELAYED && self->config->answers) {
        slot->stage = MOTESEAL_SLOT_REFUSE;
        slot->cursor =
            (uint8_t)(verdict - MOTESEAL_COMMAND_OUT_OF_SCOPE + MOTESEAL_OUTCOME_OUT_OF_SCOPE);
    }
    if (!is_saved) {
        return MOTESEAL_OK;
    }
    moteseal_window_add(self, mark);
    return moteseal_ledger_save(self);
}

MOTESEAL_SMALL void moteseal_delivery_step(const moteseal_step *step, moteseal_command_slot *slot)
{
    moteseal_commands *self = step->self;
    moteseal_command_action *action = step->action;
    const bool refuses = slot->stage == MOTESEAL_SLOT_REFUSE;
    uint8_t answer[MOTESEAL_COMMAND_ANSWER_SIZE];
    write_answer(self, slot, slot->cursor, answer);
    slot->stage = MOTESEAL_SLOT_RELAY;
    const uint8_t flags = moteseal_terms_flags(self, slot->frame);
    const uint8_t start = moteseal_terms_end(self, slot->frame);
    if (refuses) {
        moteseal_delivery_give(step, MOTESEAL_COMMAND_ANSWER, answer, answer, sizeof answer);
    } else if (MOTESEAL_CHAINS && (flags & MOTESEAL_TERMS_LONG) != 0) {
        self->chain.verb = flags & MOTESEAL_TERMS_VERB;
        memcpy(self->chain.answer, answer, sizeof answer);
        moteseal_chain_open(self, &slot->frame[start]);
    } else {
        action->verb = flags & MOTESEAL_TERMS_VERB;
        action->is_last = true;
        moteseal_delivery_give(step, MOTESEAL_COMMAND_DELIVER, answer, &slot->frame[start],
                               (uint8_t)(moteseal_command_signed_size(self, slot) - start));
    }
}

MOTESEAL_ONE_COPY void moteseal_delivery_give(const moteseal_step *step, uint8_t kind,
                                              const uint8_t *answer, const uint8_t *bytes,
                                              uint8_t size)
{
    moteseal_command_action *action = step->action;
    action->kind = (moteseal_command_action_kind)kind;
    action->signer = moteseal_half_decode(&answer[MOTESEAL_ANSWER_SIGNER]);
    action->counter = moteseal_word_decode(&answer[MOTESEAL_ANSWER_ISSUED]);
    action->size = size;
    memcpy(action->bytes, bytes, size);
    if (action->is_last) {
        moteseal_delivery_expect(step->self, answer, MOTESEAL_OUTCOME_ACTED);
    }
}

MOTESEAL_ONE_COPY void moteseal_delivery_expect(moteseal_commands *self, const uint8_t *answer,
                                                uint8_t outcome)
{
    memcpy(last_answer(self), answer, MOTESEAL_COMMAND_ANSWER_SIZE);
    last_answer(self)[MOTESEAL_ANSWER_OUTCOME] = outcome;
    self->owes_answer = self->config->answers;
}

moteseal_status moteseal_delivery_answer(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    if (!self->owes_answer) {
        return MOTESEAL_OK;
    }
    self->owes_answer = false;
    const moteseal_status status = moteseal_ledger_save(self);
    if (status == MOTESEAL_OK) {
        moteseal_delivery_give(step, MOTESEAL_COMMAND_ANSWER, last_answer(self), last_answer(self),
                               MOTESEAL_COMMAND_ANSWER_SIZE);
    }
    return status;
}

void moteseal_command_set_result(moteseal_commands *commands, uint8_t result)
{
    if (commands->owes_answer) {
        last_answer(commands)[MOTESEAL_ANSWER_RESULT] = result;
    }
}

const uint8_t *moteseal_command_last_answer(const moteseal_commands *commands)
{
    return commands->ledger[MOTESEAL_LEDGER_HAS_ANSWER] != 0
               ? &commands->ledger[MOTESEAL_LEDGER_ANSWER]
               : NULL;
}
