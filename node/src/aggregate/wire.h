/* The formats of docs/formats/aggregation.md. */
#ifndef MOTESEAL_AGGREGATE_WIRE_H
#define MOTESEAL_AGGREGATE_WIRE_H

#include "../base/half.h"
#include "../base/word.h"
#include "moteseal/aggregate.h"

enum {
    KIND_OFFER = 0x50,
    KIND_AGGREGATE = 0x51,
    KIND_SINGLE = 0x52,
    KIND_STATUS = 0x53,
    KIND_PACKET = 0x54,
    KIND_ASSIGNMENT = 0x58,
    KIND_APPOINTMENT = 0x59,
    KIND_RENEWAL = 0x5a,
    KIND_INQUIRY = 0x5b,
    KIND_NEXT_VERSION = 0x60,
};

enum {
    ADDRESS_SIZE = 2,
    CLUSTER_SIZE = 2,
    ROUND_SIZE = 4,
    SERIAL_SIZE = 4,
    TAG_SIZE = 8,
    LINK_CHECK_SIZE = 4,
    KEY_SIZE = 16, /* of the station key, the link key and a round's tag key */
    CHANNEL_SIZE = 8,
};

/* The rest are offsets. */
enum {
    OFFER_ADDRESS = 1,
    OFFER_EPOCH = 3,
    OFFER_STATE = 9
};
enum {
    ORDER_ADDRESS = 1,
    ORDER_SERIAL = 3,
    ORDER_BODY = 7
};

/* In an assignment's body, which the member keeps with the link key decrypted. */
enum {
    ASSIGNED_HEAD = 0,
    ASSIGNED_CLUSTER = 2,
    ASSIGNED_SLOT = 4,
    ASSIGNED_TICKET = 5,
    ASSIGNED_FIRST_ROUND = 6,
    ASSIGNED_LAST_ROUND = 10,
    ASSIGNED_LINK_KEY = 14,
    ASSIGNED_SLOTS = 30,
    ASSIGNED_SLOT_SIZE = 31,
    ASSIGNED_CHANNEL_COUNT = 32,
    ASSIGNED_CHANNELS = 33,
};

enum {
    PACKET_CLUSTER = 1,
    PACKET_ROUND = 3,
    PACKET_SLOT = 7,
    PACKET_TICKET = 8,
    PACKET_CIPHERTEXT = 9,
    PACKET_OVERHEAD = PACKET_CIPHERTEXT + TAG_SIZE + LINK_CHECK_SIZE,
};

/* A status starts as a packet does. */
enum {
    STATUS_HEAD = 9,
    STATUS_ENERGY = 11,
    STATUS_TAG = 13
};

enum {
    AGGREGATE_CLUSTER = 1,
    AGGREGATE_ROUND = 3,
    AGGREGATE_TAG = 7,
    AGGREGATE_BITMAP = 15,
};

/* With `entries` contributors, in a cluster with that assignment. */
static inline size_t aggregate_size(const uint8_t *assignment, uint8_t entries)
{
    return AGGREGATE_BITMAP + (assignment[ASSIGNED_SLOTS] + 7U) / 8 +
           (size_t)entries * (1U + assignment[ASSIGNED_SLOT_SIZE]);
}

#endif
