/* What an export tells a node of its mesh. docs/formats/mesh.md has the format. */
#ifndef MOTESEAL_MEMBERSHIP_H
#define MOTESEAL_MEMBERSHIP_H

#include "map.h"
#include "moteseal/node.h"

#define MOTESEAL_CHANNELS_DIGEST_SIZE 16U

/* Offsets in the image. */
enum {
    MOTESEAL_MEMBERSHIP_VERSION = 0,
    MOTESEAL_MEMBERSHIP_KEY_INDEX = 1,
    MOTESEAL_MEMBERSHIP_PAN = 2,
    MOTESEAL_MEMBERSHIP_ADDRESS = 4,
    MOTESEAL_MEMBERSHIP_CHANNELS = 7,
    MOTESEAL_MEMBERSHIP_PERIOD = 8,
    MOTESEAL_MEMBERSHIP_NETWORK_KEY = 12,
    MOTESEAL_MEMBERSHIP_NODE_KEY = 28,
    MOTESEAL_MEMBERSHIP_DIGEST = 44,
    MOTESEAL_MEMBERSHIP_RANGES = 60,
    MOTESEAL_MEMBERSHIP_NETWORK_ID = 124,
    MOTESEAL_MEMBERSHIP_CLUSTER = 134,
    MOTESEAL_MEMBERSHIP_EDITION = 136,
    MOTESEAL_MEMBERSHIP_ROOT_KEY = 140,
    MOTESEAL_MEMBERSHIP_CHECKSUM = 156,
};

/* Reads and checks the whole image, which is secret, and puts the keys of the latest grant in it.
 * On failure it is zero. */
MOTESEAL_MUST_USE moteseal_status moteseal_membership_read(const moteseal_node *node,
                                                           uint8_t image[MOTESEAL_MEMBERSHIP_SIZE]);

/* Takes any MOTESEAL_GRANT_SIZE bytes. If they are this node's grant, and of a later edition, it
 * saves them, and then gives the new network key. After a failed write the node must start again.
 */
bool moteseal_membership_take_grant(moteseal_node *node, const uint8_t *grant,
                                    uint8_t *network_key);

/* Where the rest of the storage begins, which is the backlog's. It may lie beyond the end. */
size_t moteseal_membership_spill_start(const moteseal_board *board);

#endif
