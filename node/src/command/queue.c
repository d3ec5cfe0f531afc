#include "queue.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "checks.h"
#include "gossip.h"
#include "links.h"

#define FAILED_COUNT (sizeof((moteseal_commands *)0)->failed / MOTESEAL_SHORT_DIGEST_SIZE)
#define MOST_STRIKES 200U

/* For this long after a failure, the last verified frame keeps its slot, to help neighbours. */
#define SIEGE_MS UINT32_C(120000)

/* How often a node that holds a command looks whether it can judge it. */
#define HOLD_MS UINT32_C(1000)

/* How unlikely a frame is to be real. Each strike of its sender adds one to STRANGER. */
enum {
    ENDORSED,
    NEIGHBOUR,
    STRANGER
};

/* The address's entry, else the one with the fewest strikes; null if the table is empty. */
static moteseal_command_suspect *find_suspect(const moteseal_commands *self, uint16_t address)
{
    moteseal_command_suspect *mildest = NULL;
    for (uint8_t i = 0; i < self->config->suspects_size; i++) {
        moteseal_command_suspect *suspect = &self->config->suspects[i];
        if (suspect->address == address) {
            return suspect;
        }
        if (mildest == NULL || suspect->strikes < mildest->strikes) {
            mildest = suspect;
        }
    }
    return mildest;
}

static uint8_t doubt(const moteseal_commands *self, uint16_t sender, bool endorsed)
{
    if (endorsed) {
        return ENDORSED;
    }
    const moteseal_command_suspect *suspect = find_suspect(self, sender);
    if (suspect != NULL && suspect->address == sender && suspect->strikes > 0) {
        return (uint8_t)(STRANGER + suspect->strikes);
    }
    return moteseal_links_find(self, sender) != 0 ? NEIGHBOUR : STRANGER;
}

/* Doubt, and then the slots that the sender holds. The greatest is the first to lose its place. */
static uint16_t burden(const moteseal_commands *self, uint16_t sender, bool endorsed)
{
    uint16_t sum = (uint16_t)((unsigned)doubt(self, sender, endorsed) << 8);
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_WAITING && slot->sender == sender) {
            sum++;
        }
    }
    return sum;
}

moteseal_command_slot *moteseal_queue_find(const moteseal_commands *self, const uint8_t *digest)
{
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_WAITING &&
            memcmp(slot->digest, digest, sizeof slot->digest) == 0) {
            return slot;
        }
    }
    return NULL;
}

/* A frame that can be judged now, as a revocation can, comes before one that is held. */
static moteseal_command_slot *make_room(moteseal_commands *self, bool held, uint16_t sender,
                                        bool endorsed, const moteseal_command_now *now)
{
    const bool besieged =
        self->config->queue_size > 1 && now->ms - self->timers[MOTESEAL_TIMER_FAILURE] < SIEGE_MS;
    moteseal_command_slot *spare = NULL;
    moteseal_command_slot *worst = NULL;
    uint16_t greatest = (uint16_t)(burden(self, sender, endorsed) + 1);
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_FREE) {
            return slot;
        }
        if (slot->stage == MOTESEAL_SLOT_WAITING) {
            const uint16_t its = !held && moteseal_must_hold(self, slot->frame, now)
                                     ? UINT16_MAX
                                     : burden(self, slot->sender, slot->endorsed);
            if (its > greatest) {
                greatest = its;
                worst = slot;
            }
        } else if (slot->stage == MOTESEAL_SLOT_KEPT &&
                   (slot->helps == 0 || (spare == NULL && !besieged))) {
            spare = slot;
        }
    }
    if (spare != NULL) {
        return spare;
    }
    self->wanted |= MOTESEAL_WANT_HELP;
    return worst;
}

MOTESEAL_ONE_COPY static void fill(moteseal_command_slot *slot, uint8_t stage, const uint8_t *frame,
                                   uint8_t size, const uint8_t *digest)
{
    memset(slot, 0, sizeof *slot);
    slot->stage = stage;
    slot->size = size;
    memcpy(slot->digest, digest, sizeof slot->digest);
    memcpy(slot->frame, frame, size);
}

bool moteseal_queue_take_chunk(moteseal_commands *self, const uint8_t *frame, uint8_t size,
                               const uint8_t *digest, const moteseal_command_now *now)
{
    moteseal_command_slot *slot = make_room(self, false, self->address, true, now);
    if (slot != NULL) {
        fill(slot, MOTESEAL_SLOT_CHUNK, frame, size, digest);
    }
    return slot != NULL;
}

moteseal_command_verdict moteseal_queue_offer(moteseal_commands *self, const uint8_t *frame,
                                              uint8_t size, uint16_t sender,
                                              const moteseal_command_now *now)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_command_digest(self, frame, size, NULL, digest);
    for (size_t i = 0; i < FAILED_COUNT; i++) {
        if (memcmp(self->failed[i], digest, MOTESEAL_SHORT_DIGEST_SIZE) == 0) {
            return MOTESEAL_COMMAND_FORGED;
        }
    }
    moteseal_command_slot *slot = moteseal_queue_find(self, digest);
    const bool first = slot == NULL;
    if (first) {
        const bool endorsed = memcmp(self->endorsed, digest, sizeof self->endorsed) == 0;
        slot = make_room(self, moteseal_must_hold(self, frame, now), sender, endorsed, now);
        if (slot == NULL) {
            return MOTESEAL_COMMAND_BUSY;
        }
        fill(slot, MOTESEAL_SLOT_WAITING, frame, size, digest);
        slot->due_ms = now->ms;
        slot->endorsed = endorsed;
    }
    /* A forger who is the first to pass on a real frame must not taint it. */
    if (first || doubt(self, sender, false) < doubt(self, slot->sender, false)) {
        slot->sender = sender;
    }
    if (self->mode->heard != NULL) {
        self->mode->heard(self, slot, sender, first, now);
    }
    return MOTESEAL_COMMAND_QUEUED;
}

static void refill(moteseal_commands *self, uint32_t now_ms)
{
    const moteseal_command_config *config = self->config;
    uint32_t *last = &self->timers[MOTESEAL_TIMER_REFILL];
    while (self->tokens < config->burst && now_ms - *last >= config->refill_ms) {
        self->tokens++;
        *last += config->refill_ms;
    }
    if (self->tokens == config->burst) {
        *last = now_ms;
    }
}

/* Senders with strikes leave half of the budget, and the last quarter is for endorsed frames. */
static bool can_afford(const moteseal_commands *self, uint8_t its_doubt)
{
    const uint8_t half = self->config->burst / 2;
    if (its_doubt == ENDORSED) {
        return self->tokens > 0;
    }
    return self->tokens > (its_doubt > STRANGER ? half : half / 2);
}

/* A signer's earlier commands go first, so that they are obeyed in order. Each does so once, which
 * its cursor marks, since a mode may put it off. */
static moteseal_command_slot *earliest_of_signer(const moteseal_step *step,
                                                 moteseal_command_slot *chosen)
{
    const moteseal_commands *self = step->self;
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage == MOTESEAL_SLOT_WAITING && slot->cursor == 0 &&
            !moteseal_must_hold(self, slot->frame, step->now) &&
            memcmp(&slot->frame[1], &chosen->frame[1], MOTESEAL_FRAME_COUNTER - 1) == 0 &&
            memcmp(&slot->frame[1], &chosen->frame[1], MOTESEAL_FRAME_EXPIRY - 1) < 0) {
            chosen = slot;
        }
    }
    chosen->cursor = 1;
    return chosen;
}

moteseal_command_slot *moteseal_queue_next(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    moteseal_command_slot *best = NULL;
    uint8_t least = UINT8_MAX;
    refill(self, step->now->ms);
    for (moteseal_command_slot *slot = self->config->queue; slot < moteseal_queue_end(self);
         slot++) {
        if (slot->stage != MOTESEAL_SLOT_WAITING || !moteseal_step_reached(step, slot->due_ms)) {
            continue;
        }
        if (moteseal_must_hold(self, slot->frame, step->now)) {
            slot->due_ms = step->now->ms; /* or a long wait would wrap it into the future */
            (void)moteseal_step_reached(step, step->now->ms + HOLD_MS);
            continue;
        }
        const uint8_t its = doubt(self, slot->sender, slot->endorsed);
        if (best == NULL || its < least ||
            (its == least && slot->due_ms - best->due_ms > MOTESEAL_LONGEST_GAP_MS)) {
            least = its;
            best = slot;
        }
    }
    if (best == NULL) {
        return NULL;
    }
    if (!can_afford(self, least)) {
        (void)moteseal_step_reached(step,
                                    self->timers[MOTESEAL_TIMER_REFILL] + self->config->refill_ms);
        return NULL;
    }
    return can_afford(self, UINT8_MAX) ? earliest_of_signer(step, best) : best;
}

void moteseal_queue_settle(const moteseal_step *step, const moteseal_command_slot *slot,
                           bool authentic)
{
    moteseal_commands *self = step->self;
    moteseal_command_suspect *suspect = find_suspect(self, slot->sender);
    const bool listed = suspect != NULL && suspect->address == slot->sender;
    if (authentic) {
        if (listed) {
            suspect->strikes = 0;
        }
        return;
    }
    self->tokens--;
    if (suspect != NULL && !listed) {
        suspect->address = slot->sender;
        suspect->strikes = 1;
    } else if (listed && suspect->strikes < MOST_STRIKES) {
        suspect->strikes++;
    }
    memcpy(self->failed[self->next_failed], slot->digest, sizeof slot->digest);
    if (++self->next_failed == FAILED_COUNT) {
        self->next_failed = 0;
    }
    self->timers[MOTESEAL_TIMER_FAILURE] = step->now->ms;
    if (!can_afford(self, UINT8_MAX)) {
        self->wanted |= MOTESEAL_WANT_HELP;
    }
}
