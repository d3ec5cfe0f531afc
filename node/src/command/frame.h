/* Where things lie in a frame. docs/formats/commands.md has the formats. */
#ifndef MOTESEAL_COMMAND_FRAME_H
#define MOTESEAL_COMMAND_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "../base/half.h"

/* The first byte: the version in its high half, and the kind. The paper's modes have 0x18 on.
 * docs/formats/README.md shares the first bytes out among the protocols. */
enum {
    MOTESEAL_FRAME_COMMAND = 0x11,
    MOTESEAL_FRAME_REVOCATION = 0x12,
    MOTESEAL_FRAME_BEACON = 0x13,
    MOTESEAL_FRAME_VOUCHER = 0x14,
    MOTESEAL_FRAME_REPORT = 0x15,
    MOTESEAL_FRAME_ENDORSEMENT = 0x16,
    MOTESEAL_FRAME_ADDRESSED = 0x21,
    MOTESEAL_FRAME_LONG_REVOCATION = 0x22,
    MOTESEAL_FRAME_CHUNK = 0x23,
    MOTESEAL_FRAME_WANT = 0x24,
    MOTESEAL_FRAME_NEXT_VERSION = 0x30,
    MOTESEAL_FRAME_OTHER_PROTOCOL = 0x40,
};

/* Offsets in a command or a revocation. After R come the payload and the signature. */
enum {
    MOTESEAL_FRAME_SIGNER = 1,
    MOTESEAL_FRAME_KEY_EXPIRY = 3,
    MOTESEAL_FRAME_COUNTER = 7,
    MOTESEAL_FRAME_EXPIRY = 11,
    MOTESEAL_FRAME_LIFETIME = 11, /* an addressed command has these two in place of an expiry */
    MOTESEAL_FRAME_TARGET = 13,
    MOTESEAL_FRAME_POINT = 15,
};

#define MOTESEAL_FLEET_SIGNER 0U
#define MOTESEAL_ALL_NODES 0xffffU
#define MOTESEAL_NO_CLUSTER 0xffffU
#define MOTESEAL_NETWORK_ID_SIZE 10U
#define MOTESEAL_SHORT_DIGEST_SIZE 8U
#define MOTESEAL_TAG_SIZE 8U

static inline uint16_t moteseal_frame_signer(const uint8_t *frame)
{
    return moteseal_half_decode(&frame[MOTESEAL_FRAME_SIGNER]);
}

static inline bool moteseal_frame_is_revocation(const uint8_t *frame)
{
    return frame[0] == MOTESEAL_FRAME_REVOCATION || frame[0] == MOTESEAL_FRAME_LONG_REVOCATION;
}

#endif
