/* The mode that uses a hint once more neighbours vouch for it than may be captured. */
#include "../base/libc.h"
#include "alarm.h"
#include "attest.h"
#include "links.h"
#include "moteseal/secp160r1.h"
#include "queue.h"
#include "relay.h"
#include "signers.h"

/* A hint's state. Its point is the vouchers' until the node has made its own. */
enum {
    GATHERING,
    DISPUTED,
    OWN
};

static moteseal_command_hint *hint_of(const moteseal_commands *self,
                                      const moteseal_command_slot *slot)
{
    return &self->config->hints[slot - self->config->queue];
}

static uint8_t hint_size(const moteseal_commands *self)
{
    return (uint8_t)(1 + 2 * self->mode->point_size);
}

/* What the fleet signs, revocations included, is never taken on anyone's word. */
static bool takes_hints(const moteseal_command_slot *slot)
{
    return moteseal_frame_signer(slot->frame) != MOTESEAL_FLEET_SIGNER;
}

static bool is_agreed(const moteseal_commands *self, const moteseal_command_hint *hint)
{
    uint8_t count = 0;
    for (uint32_t rest = hint->vouchers; rest != 0; rest &= rest - 1) {
        count++;
    }
    return hint->state == GATHERING && count > self->config->tolerated;
}

static bool start(const moteseal_command_config *config)
{
    return config->hints != NULL;
}

/* Those whose turn comes first verify in full, and release to the others. Half of alpha goes by
 * the energy spent, and half by a lot that each command draws anew. */
static uint32_t wait_for_turn(const moteseal_commands *self, const moteseal_command_slot *slot,
                              uint8_t energy)
{
    const uint8_t lot = moteseal_relay_lot(self, slot, 0);
    return (self->config->alpha_ms >> 9) * (uint16_t)(UINT8_MAX - energy + lot);
}

static void heard(moteseal_commands *self, moteseal_command_slot *slot, uint16_t sender, bool first,
                  const moteseal_command_now *now)
{
    moteseal_command_hint *hint = hint_of(self, slot);
    const uint8_t link = moteseal_links_find(self, sender);
    if (first) {
        memset(hint, 0, sizeof *hint);
        if (link != 0 && takes_hints(slot) &&
            moteseal_links_neighbours(self) > self->config->tolerated) {
            slot->due_ms += wait_for_turn(self, slot, now->energy);
        }
    }
    hint->served |= moteseal_link_bit(link);
}

/* Once the truth is known, reports who said otherwise: a voucher of the held hint if that is
 * wrong, else the neighbour who disputed it. */
static void blame(moteseal_commands *self, const moteseal_command_hint *hint, bool held_is_wrong)
{
    uint8_t link = hint->dissenter;
    if (held_is_wrong) {
        link = 0;
        for (uint32_t rest = hint->vouchers; rest != 0; rest >>= 1) {
            link++;
        }
    }
    if (link != 0) {
        moteseal_alarm_disagreement(self, moteseal_links_address(self, link));
    }
}

static moteseal_command_verdict receive(moteseal_commands *self, const uint8_t *frame, size_t size,
                                        uint16_t sender, const moteseal_command_now *now)
{
    (void)sender;
    const uint8_t head_size = (uint8_t)(MOTESEAL_ATTEST_HINT + hint_size(self));
    if (frame[0] != MOTESEAL_FRAME_VOUCHER || size < head_size) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    moteseal_command_slot *slot = moteseal_queue_find(self, &frame[MOTESEAL_ATTEST_DIGEST]);
    if (slot == NULL || !takes_hints(slot) || hint_of(self, slot)->state != GATHERING) {
        return MOTESEAL_COMMAND_NOTED;
    }
    const uint8_t link = moteseal_attest_check(self, slot, frame, size, head_size);
    if (link == 0) {
        return MOTESEAL_COMMAND_NOTED;
    }
    moteseal_command_hint *hint = hint_of(self, slot);
    const uint8_t *point = &frame[MOTESEAL_ATTEST_HINT];
    if (hint->vouchers == 0 || memcmp(hint->point, point, hint_size(self)) == 0) {
        memcpy(hint->point, point, hint_size(self));
        hint->vouchers |= moteseal_link_bit(link);
    } else {
        hint->state = DISPUTED;
        hint->dissenter = link;
    }
    slot->endorsed = true;
    if (hint->state == DISPUTED || is_agreed(self, hint)) {
        slot->due_ms = now->ms;
    }
    return MOTESEAL_COMMAND_NOTED;
}

static bool fits(moteseal_commands *self, const moteseal_command_slot *slot, const uint8_t *signer,
                 const uint8_t *point)
{
    const uint8_t size = moteseal_command_signed_size(self, slot);
    self->work[MOTESEAL_WORK_IBS_VERIFY_HINTED]++;
    return self->mode->verify_hinted(&slot->frame[size], signer, point, slot->frame, size,
                                     moteseal_command_board(self)) == MOTESEAL_OK;
}

/* In steps, which leave the true hint in `point`. */
static bool verify_in_full(moteseal_commands *self, const moteseal_command_slot *slot,
                           const uint8_t *signer, uint8_t *point)
{
    const moteseal_board *board = moteseal_command_board(self);
    uint8_t key[MOTESEAL_P256_PUBLIC_SIZE] = {0};
    if (!moteseal_signers_recall(self, signer, key)) {
        self->work[MOTESEAL_WORK_IBS_FIND_KEY]++;
        if (self->mode->find_key(key, signer, self->config->table, board) != MOTESEAL_OK) {
            return false;
        }
    }
    const uint8_t *signature = &slot->frame[moteseal_command_signed_size(self, slot)];
    self->work[MOTESEAL_WORK_IBS_MAKE_HINT]++;
    if (self->mode->make_hint(point, signature, key, board) != MOTESEAL_OK ||
        !fits(self, slot, signer, point)) {
        return false;
    }
    moteseal_signers_keep(self, signer, key);
    return true;
}

static moteseal_command_verdict verify(moteseal_commands *self, moteseal_command_slot *slot,
                                       const moteseal_command_now *now)
{
    (void)now;
    moteseal_command_hint *hint = hint_of(self, slot);
    uint8_t signer[MOTESEAL_P256_IBS_SIGNER_SIZE];
    uint8_t point[MOTESEAL_P256_PUBLIC_SIZE];
    moteseal_command_signer(self, slot->frame, signer);
    if (is_agreed(self, hint)) {
        if (fits(self, slot, signer, hint->point)) {
            return MOTESEAL_COMMAND_ACCEPTED;
        }
        hint->state = DISPUTED;
        return MOTESEAL_COMMAND_QUEUED;
    }
    const bool authentic = verify_in_full(self, slot, signer, point);
    blame(self, hint, !authentic || memcmp(hint->point, point, hint_size(self)) != 0);
    if (!authentic) {
        return MOTESEAL_COMMAND_FORGED;
    }
    memcpy(hint->point, point, hint_size(self));
    hint->state = OWN;
    return MOTESEAL_COMMAND_ACCEPTED;
}

/* A node that took a hint never vouches, so a forgery goes no further than those it deceived. */
static uint8_t follow(moteseal_commands *self, moteseal_command_slot *slot, uint8_t *frame)
{
    const moteseal_command_hint *hint = hint_of(self, slot);
    if (hint->state != OWN || slot->relays != 1 || !takes_hints(slot)) {
        return 0;
    }
    frame[0] = MOTESEAL_FRAME_VOUCHER;
    memcpy(&frame[MOTESEAL_ATTEST_HINT], hint->point, hint_size(self));
    return moteseal_attest_write(self, slot, frame,
                                 (uint8_t)(MOTESEAL_ATTEST_HINT + hint_size(self)), hint->served);
}

#define DEFINE_VOUCHED(curve, CURVE)                                                               \
    const moteseal_command_mode *moteseal_##curve##_command_vouched(void)                          \
    {                                                                                              \
        static const moteseal_command_mode mode = {                                                \
            MOTESEAL_IBS_FRAMES(CURVE),                                                            \
            .verify = verify,                                                                      \
            .start = start,                                                                        \
            .heard = heard,                                                                        \
            .receive = receive,                                                                    \
            .follow = follow,                                                                      \
            .find_key = moteseal_##curve##_ibs_find_key,                                           \
            .make_hint = moteseal_##curve##_ibs_make_hint,                                         \
            .verify_hinted = moteseal_##curve##_ibs_verify_hinted,                                 \
        };                                                                                         \
        return &mode;                                                                              \
    }

DEFINE_VOUCHED(p256, P256)
#ifdef MOTESEAL_INSECURE
DEFINE_VOUCHED(secp160r1, SECP160R1)
#endif
