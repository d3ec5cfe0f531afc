/* The queue of messages. Adding, growing or removing one may move the others. */
#ifndef MOTESEAL_MESH_OUTBOX_H
#define MOTESEAL_MESH_OUTBOX_H

#include "moteseal/mesh.h"

enum {
    QUEUED_READY,
    QUEUED_HELD,      /* readings that wait for others */
    QUEUED_SENDING,   /* at most one */
    QUEUED_PARTIAL,   /* fragments from `peer`; the next has a counter that ends in `mark` */
    QUEUED_UNRELAYED, /* a command that a sink has offered `mark` times */
    QUEUED_RELAYED,   /* the end of one that it has heard relayed */
};

/* All bytes, so that it may lie at any address. */
typedef struct moteseal_queued {
    uint8_t size;
    uint8_t state;
    uint8_t peer[2]; /* unused in a message that goes up */
    uint8_t mark;
    uint8_t message[];
} moteseal_queued;

/* What messages that go up leave free, so that they seldom have to give way. */
#define QUEUE_RESERVE 64U

/* Gives the first after null, and null after the last. */
moteseal_queued *moteseal_outbox_next(const moteseal_queue *queue, moteseal_queued *entry);
moteseal_queued *moteseal_outbox_find(const moteseal_queue *queue, uint8_t state);

/* Partial messages give way to any other, and those that go up to those that do not. Otherwise a
 * full parent and a full child could each wait for the other. */
bool moteseal_outbox_fits(const moteseal_queue *queue, uint8_t kind, size_t size);

/* Gives a ready entry with a copy of the message, or null if it does not fit. */
moteseal_queued *moteseal_outbox_add(moteseal_queue *queue, uint16_t peer, const uint8_t *message,
                                     size_t size);

/* Lends what is free, which starts at `used`, until the next message is added. That message may lie
 * there. Partial ones give way until `wanted` bytes are free. Gives how many are. */
size_t moteseal_outbox_lend(moteseal_queue *queue, size_t wanted);

/* Leaves `extra` more bytes at the end of the message, for the caller to fill. */
bool moteseal_outbox_grow(moteseal_queue *queue, moteseal_queued *entry, uint8_t extra);

void moteseal_outbox_remove(moteseal_queue *queue, moteseal_queued *entry);

#endif
