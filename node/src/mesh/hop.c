#include "hop.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "frames.h"
#include "messages.h"
#include "outbox.h"
#include "strangers.h"
#include "timers.h"
#include "tree.h"

#define LEASE_BITS 6 /* one value of the node's counter gives 64 frame counters */
#define LEASE_MASK ((1U << LEASE_BITS) - 1)
#define FRAGMENTS_MAX 8U

/* Together the pauses outlast a neighbour's verification of a signature. */
#define ATTEMPTS_MAX 12U
#define PROBE_ATTEMPTS 5U
#define SLEEPING_PROBE_ATTEMPTS 3U
#define FIRST_PAUSE_MS 4U
#define SLEEPING_PAUSE_MS 1400U
#define PAUSE_DOUBLINGS 8U

moteseal_status moteseal_hop_lease(moteseal_mesh *mesh)
{
    uint64_t count = 0;
    const moteseal_status status = moteseal_node_take_counter(mesh->node, &count);
    mesh->link.counter = (uint32_t)count << LEASE_BITS;
    return status;
}

/* Messages that go up wait while there is no parent. On a sink they are the gateway's. */
static bool can_go(const moteseal_mesh *mesh, const moteseal_queued *entry, uint16_t *to)
{
    const bool up = moteseal_goes_up(entry->message[0]);
    if (entry->state != QUEUED_READY || (up && mesh->tree.parent == NULL)) {
        return false;
    }
    *to = up ? mesh->tree.parent->address : moteseal_half_decode(entry->peer);
    return true;
}

/* A sleeping neighbour stays for another frame if it is told to, which spares both a wait. */
static moteseal_queued *find_sequel(const moteseal_mesh *mesh)
{
    moteseal_queued *entry = NULL;
    uint16_t to = 0;
    do {
        entry = moteseal_outbox_next(&mesh->queue, entry);
    } while (entry != NULL && !(can_go(mesh, entry, &to) && to == mesh->link.to));
    return entry;
}

enum {
    FLOODS, /* among sleepers, where each of the others takes a second or more */
    OTHERS,
    RISING,
};

static moteseal_queued *find_ready(const moteseal_mesh *mesh, uint8_t turn, uint16_t *to)
{
    for (moteseal_queued *entry = NULL;
         (entry = moteseal_outbox_next(&mesh->queue, entry)) != NULL;) {
        const uint8_t kind = entry->message[0];
        const uint8_t own = moteseal_goes_up(kind)                     ? RISING
                            : kind < KIND_COMMANDS_END && mesh->sleeps ? FLOODS
                                                                       : OTHERS;
        if (own == turn && can_go(mesh, entry, to)) {
            return entry;
        }
    }
    return NULL;
}

static moteseal_queued *begin_next(moteseal_mesh *mesh)
{
    moteseal_queued *next = mesh->link.has_sequel ? find_sequel(mesh) : NULL;
    for (uint8_t turn = FLOODS; next == NULL && turn <= RISING; turn++) {
        next = find_ready(mesh, turn, &mesh->link.to);
    }
    if (next != NULL) {
        if (moteseal_goes_up(next->message[0])) {
            next->message[UP_RANK] = (next->message[UP_RANK] & RANK_STRAYED) | mesh->tree.depth;
        }
        next->state = QUEUED_SENDING;
        mesh->link.fragment = 0;
        mesh->link.attempts = 0;
    }
    return next;
}

moteseal_status moteseal_hop_send(moteseal_mesh *mesh, uint8_t *frame, uint8_t *size)
{
    moteseal_radio_link *link = &mesh->link;
    *size = 0;
    if (link->awaited) {
        return MOTESEAL_OK;
    }
    moteseal_queued *entry = moteseal_outbox_find(&mesh->queue, QUEUED_SENDING);
    uint16_t to = 0;
    if (entry != NULL && link->fragment == 0 && find_ready(mesh, FLOODS, &to) != NULL) {
        entry->state = QUEUED_READY; /* it has failed, and waits to be tried again */
        entry = NULL;
        link->counter++;
        link->has_sequel = false;
    }
    if (entry == NULL) {
        /* The fragments of a message have consecutive counters. */
        if ((link->counter & LEASE_MASK) > LEASE_MASK - FRAGMENTS_MAX) {
            const moteseal_status status = moteseal_hop_lease(mesh);
            if (status != MOTESEAL_OK) {
                return status;
            }
        }
        entry = begin_next(mesh);
    }
    if (entry == NULL || (link->attempts > 0 && !moteseal_mesh_due(mesh, link->retry_ms))) {
        return MOTESEAL_OK;
    }
    const uint8_t start = (uint8_t)(link->fragment * link->payload);
    const uint8_t left = (uint8_t)(entry->size - start);
    const moteseal_fragment fragment = {.bytes = &entry->message[start],
                                        .counter = link->counter,
                                        .peer = link->to,
                                        .size = left > link->payload ? link->payload : left,
                                        .index = link->fragment,
                                        .more = left > link->payload};
    if (link->attempts == 0) { /* a frame that is sent again must be the same */
        link->has_sequel = mesh->sleeps && link->to != MOTESEAL_EVERYONE &&
                           (fragment.more || find_sequel(mesh) != NULL);
    }
    *size = moteseal_frame_write(mesh, frame, &fragment);
    link->awaited = true;
    return MOTESEAL_OK;
}

/* A beacon may have been replayed from afar, so a probe of a stranger must not hold up the queue.
 */
static unsigned attempts_for(const moteseal_mesh *mesh, const moteseal_queued *entry)
{
    const moteseal_neighbour *parent = mesh->tree.parent;
    const bool to_parent = parent != NULL && parent->address == mesh->link.to;
    if (entry->message[0] == KIND_PROBE && !to_parent) {
        return mesh->sleeps ? SLEEPING_PROBE_ATTEMPTS : PROBE_ATTEMPTS;
    }
    return ATTEMPTS_MAX;
}

/* Senders that met at a sleeper's wake must draw different ones. Another slow link begins with two
 * frames' time. */
static uint32_t retry_timer(moteseal_mesh *mesh)
{
    const uint8_t attempts = mesh->link.attempts;
    if (mesh->sleeps) {
        return mesh->now_ms +
               moteseal_mesh_jitter(mesh, SLEEPING_PAUSE_MS << (attempts < 4 ? attempts - 1 : 3));
    }
    uint8_t doublings = attempts < PAUSE_DOUBLINGS ? attempts : PAUSE_DOUBLINGS;
    if (mesh->slowness > 0) {
        doublings = (uint8_t)(5 + (doublings + 1) / 2);
    }
    return moteseal_mesh_after_hops(mesh, (uint16_t)(FIRST_PAUSE_MS << doublings));
}

void moteseal_hop_sent(moteseal_mesh *mesh, bool arrived)
{
    moteseal_radio_link *link = &mesh->link;
    if (!link->awaited) {
        return;
    }
    link->awaited = false;
    arrived = arrived || link->to == MOTESEAL_EVERYONE;
    link->attempts++;
    moteseal_queued *entry = moteseal_outbox_find(&mesh->queue, QUEUED_SENDING);
    if (!arrived && link->attempts < attempts_for(mesh, entry)) {
        link->retry_ms = retry_timer(mesh);
        return;
    }
    /* A sleeper takes one sender at each wake, so a second attempt says little of the link. */
    const uint8_t attempts = mesh->sleeps ? (uint8_t)((link->attempts + 2U) / 3) : link->attempts;
    moteseal_tree_note_link(mesh, link->to, arrived ? attempts : 0);
    link->has_sequel = link->has_sequel && arrived;
    link->counter++;
    link->fragment++;
    link->attempts = 0;
    if (!arrived || (unsigned)link->fragment * link->payload >= entry->size) {
        moteseal_outbox_remove(&mesh->queue, entry);
    }
}

static moteseal_queued *find_partial(const moteseal_mesh *mesh, uint16_t sender)
{
    moteseal_queued *entry = NULL;
    do {
        entry = moteseal_outbox_next(&mesh->queue, entry);
    } while (entry != NULL &&
             (entry->state != QUEUED_PARTIAL || moteseal_half_decode(entry->peer) != sender));
    return entry;
}

bool moteseal_hop_has_room(const moteseal_mesh *mesh, const uint8_t *frame, size_t size)
{
    moteseal_fragment fragment;
    if (!moteseal_frame_read(mesh, frame, size, &fragment)) {
        return false;
    }
    const moteseal_queued *begun = fragment.index > 0 ? find_partial(mesh, fragment.peer) : NULL;
    const uint8_t kind = begun != NULL ? begun->message[0] : fragment.bytes[0];
    const size_t whole = (begun != NULL ? begun->size : 0U) + fragment.size + ADDRESS_SIZE;
    return !moteseal_goes_up(kind) || moteseal_outbox_fits(&mesh->queue, kind, whole);
}

/* A frame comes again when its acknowledgement was lost. */
static bool was_heard(const moteseal_radio_link *link, const uint8_t *code)
{
    for (size_t i = 0; i < sizeof link->heard / sizeof *link->heard; i++) {
        if (memcmp(link->heard[i], code, FRAME_CODE_SIZE) == 0) {
            return true;
        }
    }
    return false;
}

static void note_heard(moteseal_radio_link *link, const uint8_t *code)
{
    memcpy(link->heard[link->next_heard], code, FRAME_CODE_SIZE);
    link->next_heard =
        (uint8_t)((link->next_heard + 1U) % (sizeof link->heard / sizeof *link->heard));
}

static uint8_t reassemble(moteseal_mesh *mesh, const moteseal_fragment *fragment, uint8_t *message)
{
    moteseal_queued *entry = find_partial(mesh, fragment->peer);
    uint8_t size = 0;
    if (fragment->index > 0) {
        if (entry == NULL || entry->mark != (uint8_t)fragment->counter ||
            entry->size + fragment->size > MOTESEAL_MESSAGE_MAX) {
            return 0;
        }
        size = entry->size;
        memcpy(message, entry->message, size);
    }
    if (entry != NULL) {
        moteseal_outbox_remove(&mesh->queue, entry);
    }
    memcpy(&message[size], fragment->bytes, fragment->size);
    size += fragment->size;
    if (!fragment->more) {
        return size;
    }
    entry = moteseal_outbox_add(&mesh->queue, fragment->peer, message, size);
    if (entry != NULL) {
        entry->state = QUEUED_PARTIAL;
        entry->mark = (uint8_t)(fragment->counter + 1);
    }
    return 0;
}

uint8_t moteseal_hop_receive(moteseal_mesh *mesh, const uint8_t *frame, size_t size,
                             uint8_t *message, uint16_t *sender)
{
    moteseal_fragment fragment;
    if (!moteseal_frame_read(mesh, frame, size, &fragment)) {
        return 0;
    }
    const uint8_t *code = &frame[size - FRAME_CODE_SIZE];
    if (was_heard(&mesh->link, code)) {
        return 0;
    }
    if (!moteseal_frame_is_authentic(mesh, frame, (uint8_t)size)) {
        return moteseal_stranger_hear(mesh, &fragment, message);
    }
    note_heard(&mesh->link, code);
    *sender = fragment.peer;
    return reassemble(mesh, &fragment, message);
}
