#include "paper_hints.h"

#ifdef MOTESEAL_INSECURE

#include "../base/libc.h"
#include "queue.h"

#define UNCOMPRESSED 0x04U

bool moteseal_paper_start(const moteseal_command_config *config)
{
    moteseal_paper_state *state = config->mode_state;
    if (state == NULL || state->slots == NULL) {
        return false;
    }
    memset(state->last_certificate, 0, sizeof state->last_certificate);
    return true;
}

bool moteseal_paper_is_hint(const moteseal_commands *self, const uint8_t *frame, size_t size)
{
    return frame[0] == MOTESEAL_FRAME_HINT &&
           size == MOTESEAL_PAPER_HINT_AT + moteseal_paper_hint_size(self) &&
           frame[MOTESEAL_PAPER_HINT_AT] == UNCOMPRESSED;
}

moteseal_command_slot *moteseal_paper_take_hint(const moteseal_commands *self, const uint8_t *frame)
{
    moteseal_command_slot *slot = moteseal_queue_find(self, &frame[1]);
    /* A forged revocation would outlive the experiment in the node's storage. */
    if (slot == NULL || moteseal_frame_is_revocation(slot->frame)) {
        return NULL;
    }
    moteseal_paper_slot *extras = moteseal_paper_slot_of(self, slot);
    if (!moteseal_paper_has_hint(extras)) {
        memcpy(extras->hint, &frame[MOTESEAL_PAPER_HINT_AT], moteseal_paper_hint_size(self));
    }
    return slot;
}

uint8_t moteseal_paper_release(moteseal_commands *self, moteseal_command_slot *slot, uint8_t *frame)
{
    if (!moteseal_paper_state_of(self)->releases || slot->cursor == UINT8_MAX ||
        moteseal_frame_is_revocation(slot->frame)) {
        return 0;
    }
    const uint8_t size = moteseal_paper_hint_size(self);
    slot->cursor = UINT8_MAX;
    frame[0] = MOTESEAL_FRAME_HINT;
    memcpy(&frame[1], slot->digest, MOTESEAL_SHORT_DIGEST_SIZE);
    memcpy(&frame[MOTESEAL_PAPER_HINT_AT], moteseal_paper_slot_of(self, slot)->hint, size);
    return (uint8_t)(MOTESEAL_PAPER_HINT_AT + size);
}

#endif
