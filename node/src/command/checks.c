#include "checks.h"

#include "../base/one_copy.h"
#include "chain.h"
#include "ledger.h"
#include "revoked.h"
#include "terms.h"
#include "window.h"

MOTESEAL_ONE_COPY static uint32_t key_expiry(const uint8_t *frame)
{
    return moteseal_word_decode(&frame[MOTESEAL_FRAME_KEY_EXPIRY]);
}

/* The first second at which the command or its key is refused. */
MOTESEAL_ONE_COPY static uint32_t end_of(const uint8_t *frame)
{
    const uint32_t expiry = moteseal_terms_expiry(frame);
    const uint32_t keys = key_expiry(frame);
    return expiry < keys ? expiry : keys;
}

static bool is_a_users(const uint8_t *frame)
{
    return moteseal_frame_signer(frame) != MOTESEAL_FLEET_SIGNER;
}

MOTESEAL_SMALL bool moteseal_is_well_formed(const moteseal_commands *self, const uint8_t *frame,
                                            uint8_t size)
{
    const moteseal_command_mode *mode = self->mode;
    const uint8_t least = (uint8_t)(moteseal_terms_end(self, frame) + mode->signature_size);
    if (size < least ||
        (frame[0] != mode->command_type && mode->command_type != MOTESEAL_FRAME_COMMAND)) {
        return false;
    }
    if (moteseal_frame_is_revocation(frame)) {
        return size == MOTESEAL_COMMAND_FRAME_MAX && !is_a_users(frame) &&
               key_expiry(frame) == UINT32_MAX;
    }
    const uint8_t flags = moteseal_terms_flags(self, frame);
    return (flags & MOTESEAL_TERMS_UNASSIGNED) == 0 &&
           ((flags & MOTESEAL_TERMS_LONG) == 0 || size == least + MOTESEAL_CHAIN_HASH_SIZE);
}

MOTESEAL_SMALL moteseal_command_verdict moteseal_check_validity(const moteseal_commands *self,
                                                                const uint8_t *frame,
                                                                const moteseal_command_now *now)
{
    const uint8_t *keys_end = &frame[MOTESEAL_FRAME_KEY_EXPIRY];
    const uint8_t *issued = &frame[MOTESEAL_FRAME_COUNTER];
    if (is_a_users(frame)) {
        if (self->list == MOTESEAL_LIST_HOMELESS) {
            return MOTESEAL_COMMAND_NO_ROOM;
        }
        if (moteseal_is_revoked(self, moteseal_frame_signer(frame))) {
            return MOTESEAL_COMMAND_REVOKED;
        }
    }
    if (moteseal_words_compare(keys_end, &self->ledger[MOTESEAL_LEDGER_HORIZON]) <= 0 ||
        moteseal_words_compare(keys_end, issued) <= 0) {
        return MOTESEAL_COMMAND_EXPIRED;
    }
    if (now->clock == 0) {
        return MOTESEAL_COMMAND_QUEUED;
    }
    if (end_of(frame) <= now->clock) {
        return MOTESEAL_COMMAND_EXPIRED;
    }
    const uint16_t ahead = self->config->ahead_s;
    return ahead != 0 && is_a_users(frame) && moteseal_word_decode(issued) > now->clock + ahead
               ? MOTESEAL_COMMAND_EARLY
               : MOTESEAL_COMMAND_QUEUED;
}

moteseal_command_verdict moteseal_check_cheaply(moteseal_commands *self, const uint8_t *frame,
                                                const moteseal_command_now *now)
{
    if (moteseal_frame_is_revocation(frame)) {
        return moteseal_ledger_lacks(self, frame) ? MOTESEAL_COMMAND_QUEUED
                                                  : MOTESEAL_COMMAND_REPLAYED;
    }
    const moteseal_command_verdict verdict = moteseal_check_validity(self, frame, now);
    uint8_t mark[MOTESEAL_MARK_SIZE];
    moteseal_mark_of(frame, mark);
    return verdict == MOTESEAL_COMMAND_QUEUED &&
                   (moteseal_trail_has(self, mark) ||
                    (moteseal_terms_name_this_node(self, frame) &&
                     moteseal_window_refuses(self, mark, &frame[MOTESEAL_FRAME_KEY_EXPIRY])))
               ? MOTESEAL_COMMAND_REPLAYED
               : verdict;
}

MOTESEAL_ONE_COPY bool moteseal_must_hold(const moteseal_commands *self, const uint8_t *frame,
                                          const moteseal_command_now *now)
{
    return !moteseal_frame_is_revocation(frame) &&
           ((self->list == MOTESEAL_LIST_MISSING && is_a_users(frame)) ||
            (now->clock == 0 && !self->config->clockless && end_of(frame) != UINT32_MAX));
}
