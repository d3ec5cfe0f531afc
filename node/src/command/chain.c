#include "chain.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../store/map.h"
#include "delivery.h"
#include "links.h"
#include "queue.h"
#include "revoked.h"

/* The wait after a want doubles until this many have gone unanswered. A payload is then given up,
 * while a list is asked for at that pace until it comes. */
#define MOST_WANTS 7U

#define MOST_CHUNKS 1024U

/* Anyone can forge a want. */
#define SERVING_GAP_MS UINT32_C(2000)

static bool follows_list(const moteseal_commands *self)
{
    return self->list == MOTESEAL_LIST_MISSING;
}

MOTESEAL_ONE_COPY void moteseal_chain_hash(moteseal_commands *self, const uint8_t *frame,
                                           uint8_t size, uint8_t hash[MOTESEAL_CHAIN_HASH_SIZE])
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_command_digest(self, frame, size, NULL, digest);
    memcpy(hash, digest, MOTESEAL_CHAIN_HASH_SIZE);
}

MOTESEAL_ONE_COPY static void expect(moteseal_command_chain *chain, uint16_t index,
                                     const uint8_t *hash)
{
    chain->is_open = true;
    chain->index = index;
    chain->wants = 0;
    memcpy(chain->hash, hash, sizeof chain->hash);
}

void moteseal_chain_open(moteseal_commands *self, const uint8_t *hash)
{
    expect(&self->chain, 0, hash);
}

void moteseal_chain_close(moteseal_commands *self)
{
    if (!follows_list(self)) {
        moteseal_delivery_expect(self, self->chain.answer, MOTESEAL_OUTCOME_CUT);
    }
    self->chain.is_open = false;
}

/* A signer can make a chain of any shape, so the hash alone does not vouch for this. */
static bool has_expected_shape(const moteseal_commands *self, const uint8_t *frame, uint8_t size)
{
    const uint16_t index = self->chain.index;
    const uint16_t field = moteseal_half_decode(&frame[MOTESEAL_CHUNK_INDEX]);
    if (field == index) {
        return size == MOTESEAL_CHUNK_SIZE &&
               index + 1U < (follows_list(self) ? MOTESEAL_LIST_PARTS : MOST_CHUNKS);
    }
    return field == (index | MOTESEAL_CHUNK_IS_LAST << 8) && size <= MOTESEAL_CHUNK_NEXT;
}

MOTESEAL_SMALL moteseal_command_verdict moteseal_chain_receive(moteseal_commands *self,
                                                               const uint8_t *frame, uint8_t size,
                                                               const moteseal_command_now *now)
{
    if (size < MOTESEAL_CHUNK_DATA) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    if (frame[0] == MOTESEAL_FRAME_WANT) {
        const uint8_t index = frame[MOTESEAL_CHUNK_INDEX + 1];
        if (frame[MOTESEAL_CHUNK_INDEX] == MOTESEAL_WANT_IS_FOR_LIST &&
            index < MOTESEAL_LIST_PARTS) {
            self->chain.asked_for |= (uint8_t)(1U << index);
        }
        return MOTESEAL_COMMAND_NOTED;
    }
    if (!self->chain.is_open || !has_expected_shape(self, frame, size)) {
        return MOTESEAL_COMMAND_NOTED;
    }
    uint8_t hash[MOTESEAL_CHAIN_HASH_SIZE];
    moteseal_chain_hash(self, frame, size, hash);
    if (memcmp(hash, self->chain.hash, sizeof hash) != 0) {
        return MOTESEAL_COMMAND_NOTED;
    }
    return moteseal_queue_take_chunk(self, frame, size, hash, now) ? MOTESEAL_COMMAND_ACCEPTED
                                                                   : MOTESEAL_COMMAND_BUSY;
}

MOTESEAL_SMALL moteseal_status moteseal_chain_advance(const moteseal_step *step,
                                                      moteseal_command_slot *slot)
{
    moteseal_commands *self = step->self;
    moteseal_command_chain *chain = &self->chain;
    const uint8_t *data = &slot->frame[MOTESEAL_CHUNK_DATA];
    const uint16_t index = chain->index;
    const bool is_last = slot->frame[MOTESEAL_CHUNK_INDEX] >= MOTESEAL_CHUNK_IS_LAST;
    slot->stage = MOTESEAL_SLOT_FREE;
    /* Two copies may have come between polls. */
    if (!chain->is_open || memcmp(slot->digest, chain->hash, sizeof slot->digest) != 0) {
        return MOTESEAL_OK;
    }
    expect(chain, index + 1U, &slot->frame[MOTESEAL_CHUNK_NEXT]);
    chain->is_open = !is_last;
    if (follows_list(self)) {
        const moteseal_status status = moteseal_list_store(self, (uint8_t)index, data);
        if (is_last) {
            moteseal_list_open(self);
        }
        /* Storage that loses what it is given would be worn out by endless fetching. */
        return is_last && follows_list(self) ? MOTESEAL_STORAGE_FAILED : status;
    }
    moteseal_command_action *action = step->action;
    action->verb = chain->verb;
    action->offset = (uint16_t)(index * MOTESEAL_COMMAND_PIECE_MAX);
    action->is_last = is_last;
    moteseal_delivery_give(step, MOTESEAL_COMMAND_PIECE, chain->answer, data,
                           is_last ? (uint8_t)(slot->size - MOTESEAL_CHUNK_DATA)
                                   : MOTESEAL_COMMAND_PIECE_MAX);
    return MOTESEAL_OK;
}

static uint8_t serve(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    if (self->list < MOTESEAL_LIST_STORED) {
        self->chain.asked_for = 0;
    }
    if (self->chain.asked_for == 0 ||
        !moteseal_step_fires(step, MOTESEAL_TIMER_CHUNK, SERVING_GAP_MS)) {
        return 0;
    }
    /* The time says which is first in turn, so that wants for one cannot starve the others. */
    uint8_t index = (uint8_t)((uint16_t)step->now->ms >> 11);
    do {
        index = (index + 1U) % MOTESEAL_LIST_PARTS;
    } while ((self->chain.asked_for >> index & 1) == 0);
    self->chain.asked_for ^= (uint8_t)(1U << index);
    return moteseal_list_chunk(self, index, step->action->bytes);
}

MOTESEAL_SMALL uint8_t moteseal_chain_step(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    moteseal_command_chain *chain = &self->chain;
    const uint8_t doublings = chain->wants < MOST_WANTS ? chain->wants : MOST_WANTS;
    const uint32_t gap = chain->wants == 0
                             ? 0
                             : (uint32_t)self->config->want_ms << (doublings - 1 + chain->slowness);
    if (!chain->is_open || !moteseal_step_fires(step, MOTESEAL_TIMER_WANT, gap)) {
        return serve(step);
    }
    if (doublings == MOST_WANTS && !follows_list(self)) {
        moteseal_chain_close(self);
        return 0;
    }
    uint8_t *frame = step->action->bytes;
    chain->wants++;
    frame[0] = MOTESEAL_FRAME_WANT;
    moteseal_half_encode(&frame[MOTESEAL_CHUNK_INDEX], chain->index);
    if (follows_list(self)) {
        frame[MOTESEAL_CHUNK_INDEX] = MOTESEAL_WANT_IS_FOR_LIST;
    }
    memcpy(&frame[MOTESEAL_CHUNK_DATA], chain->hash, MOTESEAL_SHORT_DIGEST_SIZE);
    return MOTESEAL_WANT_SIZE;
}
