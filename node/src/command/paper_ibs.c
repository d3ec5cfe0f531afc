/* The paper's three ways to verify vBNN-IBS: plain, basic (section 4) and enhanced (section 5). */
#include "paper_hints.h"

#ifdef MOTESEAL_INSECURE

#include "../base/libc.h"
#include "alarm.h"
#include "moteseal/baselines.h"
#include "moteseal/secp160r1.h"
#include "queue.h"
#include "signers.h"

typedef struct ibs_mode {
    moteseal_paper_mode paper;
    moteseal_status (*make_hint_plainly)(uint8_t *hint, const uint8_t *signature,
                                         const uint8_t *signer, const uint8_t *table,
                                         const moteseal_board *board);
} ibs_mode;

/* Leaves the hint that was used beside the slot, to be released. */
static moteseal_command_verdict check(moteseal_commands *self, const moteseal_command_slot *slot,
                                      bool hinted)
{
    const ibs_mode *mode = (const ibs_mode *)self->mode;
    const moteseal_board *board = moteseal_command_board(self);
    const uint8_t size = moteseal_command_signed_size(self, slot);
    const uint8_t *signature = &slot->frame[size];
    uint8_t *hint = moteseal_paper_slot_of(self, slot)->hint;
    uint8_t signer[MOTESEAL_P256_IBS_SIGNER_SIZE];
    moteseal_status status = MOTESEAL_OK;
    moteseal_command_signer(self, slot->frame, signer);
    if (!hinted) {
        self->work[MOTESEAL_WORK_IBS_MAKE_HINT_PLAINLY]++;
        status = mode->make_hint_plainly(hint, signature, signer, self->config->table, board);
    }
    if (status == MOTESEAL_OK) {
        self->work[MOTESEAL_WORK_IBS_VERIFY_HINTED]++;
        status = self->mode->verify_hinted(signature, signer, hint, slot->frame, size, board);
    }
    return status == MOTESEAL_OK ? MOTESEAL_COMMAND_ACCEPTED : MOTESEAL_COMMAND_FORGED;
}

static moteseal_command_verdict verify_plain(moteseal_commands *self, moteseal_command_slot *slot,
                                             const moteseal_command_now *now)
{
    (void)now;
    return check(self, slot, false);
}

static void heard_basic(moteseal_commands *self, moteseal_command_slot *slot, uint16_t sender,
                        bool first, const moteseal_command_now *now)
{
    (void)sender;
    if (first) {
        memset(moteseal_paper_slot_of(self, slot), 0, sizeof(moteseal_paper_slot));
        slot->due_ms = now->ms + self->config->alpha_ms;
    }
}

static moteseal_command_verdict receive_basic(moteseal_commands *self, const uint8_t *frame,
                                              size_t size, uint16_t sender,
                                              const moteseal_command_now *now)
{
    (void)sender;
    if (!moteseal_paper_is_hint(self, frame, size)) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    moteseal_command_slot *slot = moteseal_paper_take_hint(self, frame);
    if (slot != NULL) {
        slot->due_ms = now->ms;
    }
    return MOTESEAL_COMMAND_NOTED;
}

static moteseal_command_verdict verify_basic(moteseal_commands *self, moteseal_command_slot *slot,
                                             const moteseal_command_now *now)
{
    (void)now;
    return check(self, slot, moteseal_paper_has_hint(moteseal_paper_slot_of(self, slot)));
}

static bool start_enhanced(const moteseal_command_config *config)
{
    const moteseal_paper_state *state = config->mode_state;
    return moteseal_paper_start(config) && state->beta > 0;
}

/* Two frames with one signer and counter are packets of one broadcast that differ in R, h or z. */
static void heard_enhanced(moteseal_commands *self, moteseal_command_slot *slot, uint16_t sender,
                           bool first, const moteseal_command_now *now)
{
    moteseal_paper_slot *extras = moteseal_paper_slot_of(self, slot);
    heard_basic(self, slot, sender, first, now);
    if (extras->packets < UINT8_MAX) {
        extras->packets++;
    }
    for (moteseal_command_slot *rival = self->config->queue; rival < moteseal_queue_end(self);
         rival++) {
        if (rival != slot && rival->stage == MOTESEAL_SLOT_WAITING &&
            memcmp(rival->frame, slot->frame, MOTESEAL_FRAME_EXPIRY) == 0) {
            rival->stage = MOTESEAL_SLOT_FREE;
            slot->stage = MOTESEAL_SLOT_FREE;
            moteseal_alarm_disagreement(self, sender);
        }
    }
}

static moteseal_command_verdict receive_enhanced(moteseal_commands *self, const uint8_t *frame,
                                                 size_t size, uint16_t sender,
                                                 const moteseal_command_now *now)
{
    (void)now;
    if (!moteseal_paper_is_hint(self, frame, size)) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    moteseal_command_slot *slot = moteseal_paper_take_hint(self, frame);
    if (slot != NULL &&
        memcmp(moteseal_paper_slot_of(self, slot)->hint, &frame[MOTESEAL_PAPER_HINT_AT],
               size - MOTESEAL_PAPER_HINT_AT) != 0) {
        slot->stage = MOTESEAL_SLOT_FREE;
        moteseal_alarm_disagreement(self, sender);
    }
    return MOTESEAL_COMMAND_NOTED;
}

static moteseal_command_verdict verify_enhanced(moteseal_commands *self,
                                                moteseal_command_slot *slot,
                                                const moteseal_command_now *now)
{
    (void)now;
    const moteseal_paper_slot *extras = moteseal_paper_slot_of(self, slot);
    const bool enough = extras->packets >= moteseal_paper_state_of(self)->beta;
    return check(self, slot, enough && moteseal_paper_has_hint(extras));
}

#define DEFINE_MODE(curve, CURVE, name, on_start, on_heard, on_receive, on_follow)                 \
    const moteseal_command_mode *moteseal_##curve##_command_paper_##name(void)                     \
    {                                                                                              \
        static const ibs_mode mode = {                                                             \
            .paper.core.command_type = MOTESEAL_FRAME_COMMAND,                                     \
            .paper.core.point_size = MOTESEAL_##CURVE##_PUBLIC_SIZE / 2,                           \
            .paper.core.signature_size = MOTESEAL_##CURVE##_IBS_SIGNATURE_SIZE,                    \
            .paper.core.verify = verify_##name,                                                    \
            .paper.core.start = (on_start),                                                        \
            .paper.core.heard = (on_heard),                                                        \
            .paper.core.receive = (on_receive),                                                    \
            .paper.core.follow = (on_follow),                                                      \
            .paper.core.verify_hinted = moteseal_##curve##_ibs_verify_hinted,                      \
            .paper.hint_size = MOTESEAL_##CURVE##_PUBLIC_SIZE,                                     \
            .make_hint_plainly = moteseal_##curve##_ibs_make_hint_plainly,                         \
        };                                                                                         \
        return &mode.paper.core;                                                                   \
    }

#define DEFINE_MODES(curve, CURVE)                                                                 \
    DEFINE_MODE(curve, CURVE, plain, moteseal_paper_start, NULL, NULL, NULL)                       \
    DEFINE_MODE(curve, CURVE, basic, moteseal_paper_start, heard_basic, receive_basic,             \
                moteseal_paper_release)                                                            \
    DEFINE_MODE(curve, CURVE, enhanced, start_enhanced, heard_enhanced, receive_enhanced,          \
                moteseal_paper_release)

DEFINE_MODES(p256, P256)
DEFINE_MODES(secp160r1, SECP160R1)

#endif
