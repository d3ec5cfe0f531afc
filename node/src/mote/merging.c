#include "merging.h"

#include "../base/word.h"
#include "../collect/readings.h"
#include "../mesh/messages.h"
#include "../mesh/outbox.h"
#include "../mesh/timers.h"
#include "clock.h"

#define SLEEPING_TURN_MS 4096U

static moteseal_queued *find_company(const moteseal_mesh *mesh, const uint8_t *readings,
                                     uint8_t size)
{
    for (moteseal_queued *entry = NULL;
         (entry = moteseal_outbox_next(&mesh->queue, entry)) != NULL;) {
        if ((entry->state == QUEUED_READY || entry->state == QUEUED_HELD) &&
            entry->message[0] == KIND_READINGS &&
            entry->size + size - MOTESEAL_READINGS_HEADER_SIZE <= mesh->link.payload &&
            moteseal_collect_can_add(entry->message, entry->size, readings, size)) {
            return entry;
        }
    }
    return NULL;
}

/* What comes a round late raises what is usual. What stays away lowers it by an eighth a round. */
static void count_gathered(moteseal_mote *mote, uint8_t round, uint8_t bytes)
{
    if (round != mote->gathered_round && (uint8_t)(round + 1) != mote->gathered_round) {
        const uint16_t faded = (uint16_t)(mote->usually_gathered - mote->usually_gathered / 8U);
        mote->usually_gathered = mote->gathered >= faded ? mote->gathered : (uint16_t)(faded - 1U);
        mote->gathered = 0;
        mote->gathered_round = round;
    }
    uint16_t *count = round == mote->gathered_round ? &mote->gathered : &mote->usually_gathered;
    *count += bytes;
}

void moteseal_merging_take(moteseal_mote *mote, const uint8_t *readings, uint8_t size)
{
    moteseal_mesh *mesh = &mote->mesh;
    if (!moteseal_collect_is_whole(readings, size)) {
        return;
    }
    const uint8_t extra = (uint8_t)(size - MOTESEAL_READINGS_HEADER_SIZE);
    count_gathered(mote, readings[READINGS_TAG - 1], extra);
    moteseal_queued *entry = mote->config->merges ? find_company(mesh, readings, size) : NULL;
    if (entry != NULL && moteseal_outbox_fits(&mesh->queue, KIND_READINGS, extra) &&
        moteseal_outbox_grow(&mesh->queue, entry, extra)) {
        moteseal_collect_add(entry->message, (uint8_t)(entry->size - extra), readings, size);
        entry->message[UP_RANK] |= readings[UP_RANK] & RANK_STRAYED;
        return;
    }
    entry = moteseal_outbox_add(&mesh->queue, MOTESEAL_EVERYONE, readings, size);
    if (entry != NULL && mote->config->merges) {
        entry->state = QUEUED_HELD;
    }
}

/* A sleeper takes one sender at each wake, so a node that has all that it usually gathers draws a
 * time by lot. One that has not waits for a turn that leaves each hop above it some seconds. */
static uint32_t sleeping_turn_ms(const moteseal_mote *mote, uint32_t span)
{
    const uint32_t step = span / 16 > SLEEPING_TURN_MS ? span / 16 : SLEEPING_TURN_MS;
    const uint16_t lot =
        (uint16_t)((mote->mesh.address * 40503U + 1U) * (mote->gathered_round * 314U + 1U));
    const uint32_t lead = step / 32 * (uint16_t)(32U * mote->mesh.tree.depth + (lot >> 12));
    const uint32_t turn = lead < span ? span - lead : 0;
    return mote->gathered < mote->usually_gathered ? turn : (turn >> 8) * ((lot >> 8) * 3U / 4);
}

/* The turns of ever deeper nodes crowd towards the start of the round, so any depth has one. Nodes
 * of one depth spread over half of the time to the next turn. */
static uint32_t turn_ms(const moteseal_mote *mote)
{
    const uint32_t longest = mote->clock.period_ms >> !mote->mesh.sleeps;
    const uint32_t span = longest < mote->config->latency_ms ? longest : mote->config->latency_ms;
    if (mote->mesh.sleeps) {
        return sleeping_turn_ms(mote, span);
    }
    const uint8_t depth = mote->mesh.tree.depth;
    const uint32_t unit = span / (depth + 5U);
    const uint8_t place = (uint8_t)(mote->mesh.address * 157U) >> 4;
    return 4 * unit + unit / (depth + 4U) * place / 8;
}

static bool may_wait(moteseal_mote *mote, const moteseal_queued *entry)
{
    moteseal_mesh *mesh = &mote->mesh;
    const moteseal_clock *clock = &mote->clock;
    const uint8_t *first = &entry->message[MOTESEAL_READINGS_HEADER_SIZE];
    const unsigned another = MOTESEAL_ENTRY_OVERHEAD + (first[ENTRY_SHAPE] & SIZE_BITS);
    const uint32_t ahead = moteseal_word_decode(&entry->message[READINGS_ROUND]) - clock->round;
    return moteseal_clock_is_set(clock) && ahead <= 1 &&
           (mesh->sleeps || entry->size + another <= mesh->link.payload) &&
           moteseal_outbox_fits(&mesh->queue, KIND_READINGS, mesh->link.payload) &&
           !moteseal_mesh_due(mesh, clock->began_ms + ahead * clock->period_ms + turn_ms(mote));
}

void moteseal_merging_step(moteseal_mote *mote)
{
    for (moteseal_queued *entry = NULL;
         (entry = moteseal_outbox_next(&mote->mesh.queue, entry)) != NULL;) {
        if (entry->state == QUEUED_HELD && entry->message[0] == KIND_READINGS &&
            !may_wait(mote, entry)) {
            entry->state = QUEUED_READY;
            mote->mesh.wait_ms = 0;
        }
    }
}
