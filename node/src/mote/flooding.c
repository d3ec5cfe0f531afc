#include "flooding.h"

#include "../base/libc.h"
#include "../command/frame.h"
#include "../mesh/outbox.h"
#include "../mesh/timers.h"

/* A neighbour's relay does not show that the others heard, so the first attempt has several. */
#define FIRST_COPIES 3U

/* A command that every neighbour refuses is never relayed, and gives way to others in between. */
#define ATTEMPTS 8U
#define ATTEMPTS_IN_A_ROW 2U

/* A mote hears little while it verifies or repeats. With half this rest, a run of commands on the
 * sleeping link overtakes one in a hundred somewhere. */
#define RETRY_MS 4000U
#define REST_MS 3000U

/* And one more, which is kept for a revocation. The station's replies need the rest of the queue.
 */
#define MOST_WAITING 2U

/* Motes relay a command only once, so a sink must not wait to hear one that it is given again. */
#define MOST_REMEMBERED 4U
#define ENDING_SIZE 4U

static moteseal_queued *find(const moteseal_queue *queue, uint8_t state, const uint8_t *bytes,
                             size_t size)
{
    moteseal_queued *entry = NULL;
    do {
        entry = moteseal_outbox_next(queue, entry);
    } while (entry != NULL && !(entry->state == state && entry->size == size &&
                                memcmp(entry->message, bytes, size) == 0));
    return entry;
}

static size_t count(const moteseal_queue *queue, uint8_t state)
{
    size_t found = 0;
    for (moteseal_queued *entry = NULL; (entry = moteseal_outbox_next(queue, entry)) != NULL;) {
        found += entry->state == state;
    }
    return found;
}

static void keep(moteseal_queue *queue, uint8_t state, const uint8_t *bytes, size_t size,
                 uint8_t attempts)
{
    moteseal_queued *entry = moteseal_outbox_add(queue, MOTESEAL_EVERYONE, bytes, size);
    if (entry != NULL) {
        entry->state = state;
        entry->mark = attempts;
    }
}

/* The frame's kind, which the queue needs, and the end of its signature. */
static void abridge(const uint8_t *frame, size_t size, uint8_t abridged[1 + ENDING_SIZE])
{
    const size_t taken = size < ENDING_SIZE ? size : ENDING_SIZE;
    memset(abridged, frame[0], 1 + ENDING_SIZE);
    memcpy(&abridged[1], &frame[size - taken], taken);
}

moteseal_status moteseal_flooding_add(moteseal_mote *sink, const uint8_t *frame, size_t size)
{
    moteseal_queue *queue = &sink->mesh.queue;
    uint8_t abridged[1 + ENDING_SIZE];
    if (find(queue, QUEUED_UNRELAYED, frame, size) != NULL) {
        return MOTESEAL_OK;
    }
    const bool is_urgent = moteseal_frame_is_revocation(frame);
    if (count(queue, QUEUED_UNRELAYED) >= MOST_WAITING + is_urgent ||
        !moteseal_outbox_fits(queue, frame[0], FIRST_COPIES * (size + sizeof(moteseal_queued)))) {
        return MOTESEAL_NO_ROOM;
    }
    abridge(frame, size, abridged);
    const bool is_known = find(queue, QUEUED_RELAYED, abridged, sizeof abridged) != NULL;
    keep(queue, is_known ? QUEUED_READY : QUEUED_UNRELAYED, frame, size, 0);
    if (is_urgent && !is_known) {
        sink->commands_ms = sink->mesh.now_ms;
    }
    return MOTESEAL_OK;
}

void moteseal_flooding_hear(moteseal_mote *sink, const uint8_t *frame, uint8_t size,
                            uint16_t sender)
{
    (void)sender;
    moteseal_queue *queue = &sink->mesh.queue;
    moteseal_queued *entry = find(queue, QUEUED_UNRELAYED, frame, size);
    if (entry == NULL) {
        return;
    }
    moteseal_outbox_remove(queue, entry);
    if (count(queue, QUEUED_RELAYED) >= MOST_REMEMBERED) {
        moteseal_outbox_remove(queue, moteseal_outbox_find(queue, QUEUED_RELAYED));
    }
    uint8_t abridged[1 + ENDING_SIZE];
    abridge(frame, size, abridged);
    keep(queue, QUEUED_RELAYED, abridged, sizeof abridged, 0);
    sink->commands_ms = moteseal_mesh_after_hops(&sink->mesh, REST_MS);
}

/* A revocation goes first, though only for one turn, since it may be junk. */
static moteseal_queued *find_next(const moteseal_queue *queue)
{
    for (moteseal_queued *entry = NULL; (entry = moteseal_outbox_next(queue, entry)) != NULL;) {
        if (entry->state == QUEUED_UNRELAYED && entry->mark < ATTEMPTS_IN_A_ROW &&
            moteseal_frame_is_revocation(entry->message)) {
            return entry;
        }
    }
    return moteseal_outbox_find(queue, QUEUED_UNRELAYED);
}

void moteseal_flooding_step(moteseal_mote *sink)
{
    moteseal_mesh *mesh = &sink->mesh;
    moteseal_queued *entry = find_next(&mesh->queue);
    if (entry == NULL) {
        if (!moteseal_is_before(mesh->now_ms, sink->commands_ms)) {
            sink->commands_ms = mesh->now_ms; /* or a long rest would wrap it into the future */
        }
        return;
    }
    if (!moteseal_mesh_due(mesh, sink->commands_ms)) {
        return;
    }
    uint8_t frame[MOTESEAL_COMMAND_FRAME_MAX];
    const uint8_t size = entry->size;
    const uint8_t attempts = ++entry->mark;
    memcpy(frame, entry->message, size);
    if (attempts % ATTEMPTS_IN_A_ROW == 0) {
        moteseal_outbox_remove(&mesh->queue, entry);
        if (attempts < ATTEMPTS) {
            keep(&mesh->queue, QUEUED_UNRELAYED, frame, size, attempts);
        }
    }
    for (uint8_t copies = attempts == 1 ? FIRST_COPIES : 1; copies > 0; copies--) {
        (void)moteseal_outbox_add(&mesh->queue, MOTESEAL_EVERYONE, frame, size);
    }
    sink->commands_ms = moteseal_mesh_after_hops(mesh, RETRY_MS);
    mesh->wait_ms = 0;
}
