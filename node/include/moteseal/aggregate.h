/* Concealed aggregation: members seal their readings, a head combines them unread, and the station
 * recovers each. It does no I/O. docs/formats/aggregation.md has the formats and the rules.
 *
 * At every boot, make an offer and repeat that frame until receive gives ASSIGNED. Then seal once
 * in each round, and tell the energy now and then. A head gives its own packet to receive, as it
 * does those of its members. */
#ifndef MOTESEAL_AGGREGATE_H
#define MOTESEAL_AGGREGATE_H

#include "moteseal/hmac.h"
#include "moteseal/node.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_AGGREGATE_FRAME_MAX 116
#define MOTESEAL_AGGREGATE_PACKET_MAX 37
#define MOTESEAL_AGGREGATE_SLOTS_MAX 32
#define MOTESEAL_AGGREGATE_SLOT_SIZE_MAX 16
#define MOTESEAL_AGGREGATE_CHANNELS_MAX 8
#define MOTESEAL_AGGREGATE_EPOCH_SIZE 6
#define MOTESEAL_P256_AGGREGATE_OFFER_SIZE 49
#define MOTESEAL_AGGREGATE_STATUS_SIZE 21

/* Whether a frame that starts with this byte belongs to aggregation, in any version. */
#define MOTESEAL_AGGREGATE_OWNS(first_byte) (((first_byte) & 0xc0) == 0x40)

/* A node's address, big-endian, then its 16-byte key with the station. Secret, and in RAM. */
#define MOTESEAL_AGGREGATE_CREDENTIALS_SIZE 18

/* As a value: the channel has no reading in this round. */
#define MOTESEAL_AGGREGATE_NO_READING (-2147483647L - 1)

/* Secret, and only for RAM: a saved or copied member would repeat its keys. All zeros is a member
 * with no epoch. The fields are private. */
typedef struct moteseal_aggregate_member {
    moteseal_hmac_key key;
    uint32_t serial;
    uint32_t sealed_round;
    uint8_t address[2];
    uint8_t epoch[MOTESEAL_AGGREGATE_EPOCH_SIZE];
    uint8_t layout[8];
    uint8_t stage;
    uint8_t assignment[99];
} moteseal_aggregate_member;

/* A packet that a head keeps. The fields are private. */
typedef struct moteseal_aggregate_kept {
    uint8_t size;
    uint8_t packet[MOTESEAL_AGGREGATE_PACKET_MAX];
} moteseal_aggregate_kept;

/* Holds no secret. The fields are private. */
typedef struct moteseal_aggregate_head {
    moteseal_aggregate_kept *kept;
    uint32_t asked_round;
    uint16_t capacity;
    uint16_t next_asked;
} moteseal_aggregate_head;

typedef enum moteseal_aggregate_verdict {
    MOTESEAL_AGGREGATE_ASSIGNED = 0,   /* the node has a slot, or a new head */
    MOTESEAL_AGGREGATE_RENEW = 1,      /* the station has ended the epoch: make an offer */
    MOTESEAL_AGGREGATE_KEPT = 2,       /* a member's packet */
    MOTESEAL_AGGREGATE_ASKED = 3,      /* send all that moteseal_aggregate_next_single gives */
    MOTESEAL_AGGREGATE_RELAY_UP = 4,   /* send the frame on, unchanged, towards the station */
    MOTESEAL_AGGREGATE_RELAY_DOWN = 5, /* likewise, towards the address in its bytes 1 and 2 */
    MOTESEAL_AGGREGATE_REPLAYED = 6,
    MOTESEAL_AGGREGATE_FORGED = 7,
    MOTESEAL_AGGREGATE_MALFORMED = 8,
    MOTESEAL_AGGREGATE_TOO_NEW = 9,  /* in a later version of the format */
    MOTESEAL_AGGREGATE_IGNORED = 10, /* not for this cluster, role or round, or there is no room */
} moteseal_aggregate_verdict;

/* Ends any epoch, starts a new one, and writes MOTESEAL_P256_AGGREGATE_OFFER_SIZE bytes to `frame`.
 * `table` is the station's, as for moteseal_p256_agree. Takes two counter values. Fails as
 * moteseal_p256_agree and moteseal_node_random do, and then leaves no epoch. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_aggregate_offer(moteseal_aggregate_member *member,
                                                                uint8_t *frame,
                                                                const uint8_t *credentials,
                                                                const uint8_t *table,
                                                                moteseal_node *node);

/* The same, for a caller with its own durable counter and random scalar. The big-endian `epoch`
 * must be above every one that these credentials have ever used. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_aggregate_state(
    moteseal_aggregate_member *member, uint8_t *frame, const uint8_t *credentials,
    const uint8_t *epoch, const uint8_t *secret, const uint8_t *table, const moteseal_board *board);

/* Takes any frame. `head` is null on a node that is never a head. `round` is the current one. */
moteseal_aggregate_verdict moteseal_aggregate_receive(moteseal_aggregate_member *member,
                                                      moteseal_aggregate_head *head,
                                                      const uint8_t *frame, size_t size,
                                                      uint32_t round);

/* Where packets go: the node's own address if it is the head. Fails with MOTESEAL_NOT_PROVISIONED
 * until the node is assigned. */
MOTESEAL_MUST_USE moteseal_status
moteseal_aggregate_head_address(const moteseal_aggregate_member *member, uint16_t *address);

/* Writes the round's packet, of at most MOTESEAL_AGGREGATE_PACKET_MAX bytes. `values` has one for
 * each assigned channel, as a multiple of its resolution. To send a packet again, keep it. The
 * values decide no branch.
 *
 *   MOTESEAL_NOT_PROVISIONED    the node is not assigned
 *   MOTESEAL_COUNTER_EXHAUSTED  the epoch has expired: make an offer
 *   MOTESEAL_BAD_INPUT          `count` is wrong, or the round is before the assignment's first,
 *                               or not after the last one sealed */
MOTESEAL_MUST_USE moteseal_status moteseal_aggregate_seal(moteseal_aggregate_member *member,
                                                          uint8_t *packet, uint8_t *size,
                                                          uint32_t round, const int32_t *values,
                                                          size_t count);

/* Writes a status to send towards the station, which takes one in a round and chooses heads by it.
 * Send one now and then, and one after ASSIGNED, which saves the station repeating its order.
 * `energy` is what is left, in any unit that the cluster shares, and is not concealed. Fails as
 * moteseal_aggregate_seal does, but spends no round.
 * `frame` has room for MOTESEAL_AGGREGATE_STATUS_SIZE bytes. */
MOTESEAL_MUST_USE moteseal_status moteseal_aggregate_tell_energy(
    const moteseal_aggregate_member *member, uint8_t *frame, uint32_t round, uint16_t energy);

/* `kept` must outlive `head`. Give it the cluster's slots times the rounds to remember, and some
 * to spare. The oldest rounds give way. */
void moteseal_aggregate_head_start(moteseal_aggregate_head *head, moteseal_aggregate_kept *kept,
                                   uint16_t capacity);

/* Writes the aggregate of the packets kept for a round, and gives its size, or 0 if there are none.
 * `frame` has room for MOTESEAL_AGGREGATE_FRAME_MAX bytes. */
uint8_t moteseal_aggregate_combine(const moteseal_aggregate_member *member,
                                   const moteseal_aggregate_head *head, uint8_t *frame,
                                   uint32_t round);

/* Appends one packet to a well-formed aggregate of the member's cluster, and adds to `size`, as
 * combine does for each, with no link check. Fails with MOTESEAL_BAD_INPUT, and changes nothing, if
 * the packet does not belong, or its slot is not above all that the aggregate has.
 * `aggregate` has room for MOTESEAL_AGGREGATE_FRAME_MAX bytes. */
MOTESEAL_MUST_USE moteseal_status moteseal_aggregate_add(const moteseal_aggregate_member *member,
                                                         uint8_t *aggregate, uint8_t *size,
                                                         const uint8_t *packet, size_t packet_size);

/* Writes the next single that the station asked for, and gives its size, or 0 after the last.
 * `frame` has room for MOTESEAL_AGGREGATE_PACKET_MAX bytes. */
uint8_t moteseal_aggregate_next_single(moteseal_aggregate_head *head, uint8_t *frame);

#ifdef __cplusplus
}
#endif

#endif
