#include "outbox.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "messages.h"

static uint8_t *end_of(moteseal_queued *entry)
{
    return entry->message + entry->size;
}

moteseal_queued *moteseal_outbox_next(const moteseal_queue *queue, moteseal_queued *entry)
{
    uint8_t *next = entry == NULL ? queue->bytes : end_of(entry);
    return next < queue->bytes + queue->used ? (moteseal_queued *)next : NULL;
}

moteseal_queued *moteseal_outbox_find(const moteseal_queue *queue, uint8_t state)
{
    moteseal_queued *entry = NULL;
    do {
        entry = moteseal_outbox_next(queue, entry);
    } while (entry != NULL && entry->state != state);
    return entry;
}

static bool gives_way(const moteseal_queued *entry, uint8_t kind)
{
    return entry->state == QUEUED_PARTIAL ||
           (entry->state != QUEUED_SENDING && moteseal_goes_up(entry->message[0]) &&
            !moteseal_goes_up(kind));
}

static void make_way(moteseal_queue *queue, uint8_t kind)
{
    moteseal_queued *last = (moteseal_queued *)queue->bytes; /* the caller knows that one does */
    for (moteseal_queued *entry = NULL; (entry = moteseal_outbox_next(queue, entry)) != NULL;) {
        last = gives_way(entry, kind) ? entry : last;
    }
    moteseal_queued *partial = moteseal_outbox_find(queue, QUEUED_PARTIAL);
    moteseal_outbox_remove(queue, partial != NULL ? partial : last);
}

bool moteseal_outbox_fits(const moteseal_queue *queue, uint8_t kind, size_t size)
{
    size_t needed = sizeof(moteseal_queued) + size + (moteseal_goes_up(kind) ? QUEUE_RESERVE : 0);
    for (moteseal_queued *entry = NULL; (entry = moteseal_outbox_next(queue, entry)) != NULL;) {
        needed += gives_way(entry, kind) ? 0 : sizeof *entry + entry->size;
    }
    return needed <= queue->size;
}

moteseal_queued *moteseal_outbox_add(moteseal_queue *queue, uint16_t peer, const uint8_t *message,
                                     size_t size)
{
    if (size > MOTESEAL_MESSAGE_MAX || !moteseal_outbox_fits(queue, message[0], size)) {
        return NULL;
    }
    while (queue->used + sizeof(moteseal_queued) + size > queue->size) {
        make_way(queue, message[0]);
    }
    moteseal_queued *entry = (moteseal_queued *)&queue->bytes[queue->used];
    queue->used = (uint16_t)(queue->used + sizeof *entry + size);
    entry->size = (uint8_t)size;
    entry->state = QUEUED_READY;
    entry->mark = 0;
    moteseal_half_encode(entry->peer, peer);
    memmove(entry->message, message, size);
    return entry;
}

size_t moteseal_outbox_lend(moteseal_queue *queue, size_t wanted)
{
    moteseal_queued *partial;
    while (queue->used + wanted > queue->size &&
           (partial = moteseal_outbox_find(queue, QUEUED_PARTIAL)) != NULL) {
        moteseal_outbox_remove(queue, partial);
    }
    return (size_t)queue->size - queue->used;
}

bool moteseal_outbox_grow(moteseal_queue *queue, moteseal_queued *entry, uint8_t extra)
{
    if (entry->size + extra > MOTESEAL_MESSAGE_MAX || extra > queue->size - queue->used) {
        return false;
    }
    uint8_t *end = end_of(entry);
    memmove(end + extra, end, (size_t)(queue->bytes + queue->used - end));
    entry->size += extra;
    queue->used += extra;
    return true;
}

void moteseal_outbox_remove(moteseal_queue *queue, moteseal_queued *entry)
{
    const uint8_t *end = end_of(entry);
    const size_t later = (size_t)(queue->bytes + queue->used - end);
    queue->used = (uint16_t)(queue->used - sizeof *entry - entry->size);
    memmove(entry, end, later);
}
