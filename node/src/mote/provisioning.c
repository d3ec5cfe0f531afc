/* The provisioning of commands, made from the membership, so that one image serves a whole fleet.
 */
#include "../base/libc.h"
#include "../store/checksum.h"
#include "../store/membership.h"
#include "moteseal/mote.h"
#include "moteseal/wipe.h"

#define VERSION 3U

/* With no neighbours. docs/formats/commands.md has the format. */
enum {
    NETWORK_AT = 2,
    ADDRESS_AT = 12,
    KEY_AT = 14,
    CLUSTER_AT = 30,
    CHECKSUM_AT = 32,
    SIZE = CHECKSUM_AT + MOTESEAL_WORD_SIZE,
};

void moteseal_mote_provisioning(const moteseal_node *node, size_t offset, uint8_t *bytes,
                                size_t size)
{
    uint8_t membership[MOTESEAL_MEMBERSHIP_SIZE];
    uint8_t image[SIZE] = {0};
    if (moteseal_membership_read(node, membership) == MOTESEAL_OK) {
        image[0] = VERSION;
        memcpy(&image[NETWORK_AT], &membership[MOTESEAL_MEMBERSHIP_NETWORK_ID],
               ADDRESS_AT - NETWORK_AT);
        memcpy(&image[ADDRESS_AT], &membership[MOTESEAL_MEMBERSHIP_ADDRESS], KEY_AT - ADDRESS_AT);
        memcpy(&image[KEY_AT], &membership[MOTESEAL_MEMBERSHIP_NODE_KEY], CLUSTER_AT - KEY_AT);
        memcpy(&image[CLUSTER_AT], &membership[MOTESEAL_MEMBERSHIP_CLUSTER],
               CHECKSUM_AT - CLUSTER_AT);
        moteseal_word_encode(&image[CHECKSUM_AT], moteseal_checksum(0, image, CHECKSUM_AT));
    }
    for (size_t i = 0; i < size; i++) {
        bytes[i] = offset + i < sizeof image ? image[offset + i] : 0;
    }
    moteseal_wipe(membership, sizeof membership);
    moteseal_wipe(image, sizeof image);
}
