#include "alarm.h"

#include "../base/word.h"
#include "links.h"

enum {
    ADDRESS_AT = 1,
    COUNTER_AT = 3,
    FAILURES_AT = 9,
    DISAGREEMENTS_AT = 11,
    SUSPECT_AT = 13,
    TAG_AT = 15,
};

static void count(uint16_t *events)
{
    if (*events < UINT16_MAX) {
        ++*events;
    }
}

void moteseal_alarm_failure(moteseal_commands *self, uint16_t suspect)
{
    count(&self->failures);
    if (self->disagreements == 0) { /* a lying voucher is known, while a sender is only claimed */
        self->suspect = suspect;
    }
}

void moteseal_alarm_disagreement(moteseal_commands *self, uint16_t suspect)
{
    count(&self->disagreements);
    self->suspect = suspect;
}

moteseal_status moteseal_alarm_step(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    const moteseal_command_config *config = self->config;
    if ((self->failures < config->report_after && self->disagreements == 0) ||
        !moteseal_step_fires(step, MOTESEAL_TIMER_REPORT, config->report_ms)) {
        return MOTESEAL_OK;
    }
    uint64_t counter = 0;
    const moteseal_status status = moteseal_node_take_counter(config->node, &counter);
    if (status == MOTESEAL_OK) {
        uint8_t *frame = step->action->bytes;
        frame[0] = MOTESEAL_FRAME_REPORT;
        moteseal_half_encode(&frame[ADDRESS_AT], self->address);
        moteseal_half_encode(&frame[COUNTER_AT], (uint16_t)(counter >> 32));
        moteseal_word_encode(&frame[COUNTER_AT + 2], (uint32_t)counter);
        moteseal_half_encode(&frame[FAILURES_AT], self->failures);
        moteseal_half_encode(&frame[DISAGREEMENTS_AT], self->disagreements);
        moteseal_half_encode(&frame[SUSPECT_AT], self->suspect);
        moteseal_links_tag(self, MOTESEAL_OWN_LINK, frame, TAG_AT, &frame[TAG_AT]);
        step->action->kind = MOTESEAL_COMMAND_REPORT;
        step->action->size = TAG_AT + MOTESEAL_TAG_SIZE;
    }
    self->failures = 0;
    self->disagreements = 0;
    /* A node that has run out of counters cannot report, but can still obey. */
    return status == MOTESEAL_COUNTER_EXHAUSTED ? MOTESEAL_OK : status;
}
