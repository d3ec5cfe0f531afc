#include "gossip.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "attest.h"
#include "checks.h"
#include "ledger.h"
#include "queue.h"
#include "window.h"

enum {
    SEQUENCE_AT = 1,
    FLAGS_AT = 5,
    TRAIL_AT = 6
};

#define SUMMARY_MARK_AT MOTESEAL_WORD_SIZE

static const uint8_t *own_sequence(const moteseal_commands *self)
{
    return &moteseal_ledger_revocation(self)[MOTESEAL_FRAME_COUNTER];
}

/* Whether the slot has a verified command that still holds. It also gives the mark. */
MOTESEAL_ONE_COPY static bool is_live(const moteseal_commands *self,
                                      const moteseal_command_slot *slot,
                                      const moteseal_command_now *now, uint8_t *mark)
{
    moteseal_mark_of(slot->frame, mark);
    return slot->stage == MOTESEAL_SLOT_KEPT && !moteseal_frame_is_revocation(slot->frame) &&
           moteseal_check_validity(self, slot->frame, now) == MOTESEAL_COMMAND_QUEUED;
}

MOTESEAL_SMALL void moteseal_command_summarize(const moteseal_commands *commands,
                                               const moteseal_command_now *now,
                                               uint8_t summary[MOTESEAL_COMMAND_SUMMARY_SIZE])
{
    uint8_t *latest = &summary[SUMMARY_MARK_AT];
    memset(summary, 0, MOTESEAL_COMMAND_SUMMARY_SIZE);
    if (!moteseal_command_is_running(commands)) {
        return;
    }
    memcpy(summary, own_sequence(commands), MOTESEAL_WORD_SIZE);
    for (const moteseal_command_slot *slot = commands->config->queue;
         slot < moteseal_queue_end(commands); slot++) {
        uint8_t mark[MOTESEAL_MARK_SIZE];
        if (is_live(commands, slot, now, mark) && moteseal_words_compare(mark, latest) > 0) {
            memcpy(latest, mark, sizeof mark);
        }
    }
}

/* Whether the node has met the command, or would refuse it, or is about to verify it. */
static bool knows(moteseal_commands *self, const uint8_t *mark)
{
    for (const moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        uint8_t queued[MOTESEAL_MARK_SIZE];
        moteseal_mark_of(slot->frame, queued);
        if (slot->stage != MOTESEAL_SLOT_FREE && memcmp(queued, mark, sizeof queued) == 0) {
            return true;
        }
    }
    return moteseal_words_compare(mark, self->forgotten) <= 0 || moteseal_trail_has(self, mark) ||
           moteseal_window_refuses(self, mark, NULL);
}

MOTESEAL_SMALL void moteseal_command_compare(moteseal_commands *commands,
                                             const uint8_t summary[MOTESEAL_COMMAND_SUMMARY_SIZE])
{
    if (moteseal_command_is_running(commands) &&
        (moteseal_words_compare(summary, own_sequence(commands)) > 0 ||
         !knows(commands, &summary[SUMMARY_MARK_AT]))) {
        commands->wanted |= MOTESEAL_WANT_BEACON;
    }
}

static void help(moteseal_commands *self, uint32_t now_ms)
{
    uint32_t *last = &self->timers[MOTESEAL_TIMER_HELP];
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_KEPT && slot->helps > 1 &&
            now_ms - *last >= MOTESEAL_ANSWER_GAP_MS) {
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
    if (size < TRAIL_AT) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        uint8_t mark[MOTESEAL_MARK_SIZE];
        if (is_live(self, slot, now, mark) &&
            !moteseal_mark_is_listed(mark, &frame[TRAIL_AT], size - TRAIL_AT)) {
            slot->is_missed = true;
        }
    }
    const int order = moteseal_words_compare(&frame[SEQUENCE_AT], own_sequence(self));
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
        moteseal_step_fires(step, MOTESEAL_TIMER_SERVE, MOTESEAL_ANSWER_GAP_MS)) {
        self->wanted &= (uint8_t)~MOTESEAL_WANT_SERVE;
        memcpy(frame, revocation, MOTESEAL_COMMAND_FRAME_MAX);
        return MOTESEAL_COMMAND_FRAME_MAX;
    }
    const bool asked = (self->wanted & (MOTESEAL_WANT_BEACON | MOTESEAL_WANT_HELP)) != 0;
    const uint32_t period = self->config->beacon_ms;
    if ((period != 0 && moteseal_step_fires(step, MOTESEAL_TIMER_BEACON, period)) ||
        (asked && moteseal_step_fires(step, MOTESEAL_TIMER_BEACON, MOTESEAL_ANSWER_GAP_MS))) {
        frame[0] = MOTESEAL_FRAME_BEACON;
        memcpy(&frame[SEQUENCE_AT], own_sequence(self), MOTESEAL_WORD_SIZE);
        frame[FLAGS_AT] = self->wanted & MOTESEAL_WANT_HELP;
        self->wanted &= MOTESEAL_WANT_SERVE;
        memcpy(&frame[TRAIL_AT], self->trail, self->trail_size);
        return (uint8_t)(TRAIL_AT + self->trail_size);
    }
    return 0;
}
