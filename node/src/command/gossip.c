#include "gossip.h"

#include "../base/libc.h"
#include "../base/word.h"
#include "attest.h"
#include "ledger.h"
#include "queue.h"

/* Anyone can forge a beacon, so each kind of answer is given at most this often. */
#define ANSWER_GAP_MS UINT32_C(8000)

enum {
    SEQUENCE_AT = 1,
    FLAGS_AT = 5,
    BEACON_SIZE = 6
};

static void help(moteseal_commands *self, uint32_t now_ms)
{
    uint32_t *last = &self->timers[MOTESEAL_TIMER_HELP];
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_KEPT && slot->helps > 0 &&
            now_ms - *last >= ANSWER_GAP_MS) {
            slot->helps--;
            slot->stage = MOTESEAL_SLOT_ENDORSE;
            slot->cursor = 0;
            *last = now_ms;
        }
    }
}

moteseal_command_verdict moteseal_gossip_beacon(moteseal_commands *self, const uint8_t *frame,
                                                size_t size, const moteseal_command_now *now)
{
    if (size != BEACON_SIZE) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    const uint8_t *held = &moteseal_ledger_revocation(self)[MOTESEAL_FRAME_COUNTER];
    const int order = memcmp(&frame[SEQUENCE_AT], held, MOTESEAL_WORD_SIZE);
    if (order != 0) {
        self->wanted |= order < 0 ? MOTESEAL_WANT_SERVE : MOTESEAL_WANT_BEACON;
    }
    if ((frame[FLAGS_AT] & MOTESEAL_WANT_HELP) != 0) {
        help(self, now->ms);
    }
    return MOTESEAL_COMMAND_NOTED;
}

moteseal_command_verdict moteseal_gossip_endorsement(moteseal_commands *self, const uint8_t *frame,
                                                     size_t size)
{
    if (moteseal_attest_check(self, NULL, frame, size, MOTESEAL_ATTEST_HINT) != 0) {
        memcpy(self->endorsed, &frame[MOTESEAL_ATTEST_DIGEST], sizeof self->endorsed);
        moteseal_command_slot *slot = moteseal_queue_find(self, self->endorsed);
        if (slot != NULL) {
            slot->endorsed = true;
        }
    }
    return MOTESEAL_COMMAND_NOTED;
}

uint8_t moteseal_gossip_step(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    uint8_t *frame = step->action->bytes;
    const uint8_t *revocation = moteseal_ledger_revocation(self);
    if ((self->wanted & MOTESEAL_WANT_SERVE) != 0 && revocation[0] != 0 &&
        moteseal_step_fires(step, MOTESEAL_TIMER_SERVE, ANSWER_GAP_MS)) {
        self->wanted &= (uint8_t)~MOTESEAL_WANT_SERVE;
        memcpy(frame, revocation, MOTESEAL_COMMAND_FRAME_MAX);
        return MOTESEAL_COMMAND_FRAME_MAX;
    }
    const bool asked = (self->wanted & (MOTESEAL_WANT_BEACON | MOTESEAL_WANT_HELP)) != 0;
    const uint32_t period = self->config->beacon_ms;
    if ((period != 0 && moteseal_step_fires(step, MOTESEAL_TIMER_BEACON, period)) ||
        (asked && moteseal_step_fires(step, MOTESEAL_TIMER_BEACON, ANSWER_GAP_MS))) {
        frame[0] = MOTESEAL_FRAME_BEACON;
        memcpy(&frame[SEQUENCE_AT], &revocation[MOTESEAL_FRAME_COUNTER], MOTESEAL_WORD_SIZE);
        frame[FLAGS_AT] = self->wanted & MOTESEAL_WANT_HELP;
        self->wanted &= MOTESEAL_WANT_SERVE;
        return BEACON_SIZE;
    }
    return 0;
}
