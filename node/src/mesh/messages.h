/* The first bytes of messages, which are also the labels of their tags. See docs/formats/mesh.md.
 */
#ifndef MOTESEAL_MESH_MESSAGES_H
#define MOTESEAL_MESH_MESSAGES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KIND_COMMANDS_END = 0x40, /* all below it are moteseal/command.h's */

    KIND_BEACON = 0x60,
    KIND_PROBE = 0x61,
    KIND_ECHO = 0x62,

    KIND_FIRST_UP = 0x66,
    KIND_WANT = 0x67,
    KIND_OFFER = 0x68,
    KIND_STATUS = 0x69,
    KIND_READINGS = 0x6a,
    KIND_LONE_READINGS = 0x6b,
    KIND_PIECE = 0x6c,
    KIND_NOTICE = 0x6d,
    KIND_OUTCOME = 0x6e,
    KIND_STRANGER = 0x6f,

    KIND_DOWN = 0x70,
    KIND_ANSWER = 0x71,
    KIND_ACKNOWLEDGEMENT = 0x72,
    KIND_RENEWAL = 0x73,
    KIND_FETCH = 0x74,
    KIND_GRANT = 0x75,
    KIND_RECALL = 0x76,
};

enum {
    LABEL_SEAL = 0x01,
    LABEL_PAD = 0x02,
    LABEL_SECRET = 0x03,
    LABEL_EPOCH = 0x04, /* 5 is the station's, and store/grant.c has 6 to 8 */
    LABEL_SINK = 0x09,
};

#define MESSAGE_TAG_SIZE 8U
#define ADDRESS_SIZE 2U

/* Offsets in every message that goes up, and in the envelope of one that goes down. */
enum {
    UP_RANK = 1,
    UP_BODY = 2,
    DOWN_HOPS = 1,
    DOWN_ROUTE = 2,
};

#define BEACON_SUMMARY 6U /* the offset of any summary of commands */

/* In a rank, beside the sender's depth: the message has gone the wrong way once already. */
#define RANK_STRAYED 0x80U

static inline bool moteseal_goes_up(uint8_t kind)
{
    return kind >= KIND_FIRST_UP && kind < KIND_DOWN;
}

#endif
