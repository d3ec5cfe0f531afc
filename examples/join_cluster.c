/* Join a cluster, and send one reading that only the station can read.
 * firmware/cluster_node goes on from here: it renews epochs, and can be the head. */
#include "board.h"
#include "identity.h" /* from `moteseal fleet export` */
#include "moteseal/aggregate.h"
#include "station.h" /* from `moteseal fleet export-station-table` */

static moteseal_node node;
static moteseal_aggregate_member member;

int main(void)
{
    uint8_t offer[MOTESEAL_P256_AGGREGATE_OFFER_SIZE];
    if (moteseal_node_start_compiled(&node, board_start(), moteseal_identity) != MOTESEAL_OK ||
        moteseal_p256_aggregate_offer(&member, offer, moteseal_aggregate_credentials,
                                      moteseal_station_table, &node) != MOTESEAL_OK) {
        return 1;
    }

    uint8_t frame[MOTESEAL_AGGREGATE_FRAME_MAX];
    uint32_t round = 0;
    size_t heard = 0;
    do {
        if (heard == 0) {
            radio_send(offer, sizeof offer); /* to the station, and again after a silence */
        }
        heard = radio_receive(frame, sizeof frame, 2000);
        round = MOTESEAL_ROUND_AT(board_seconds());
    } while (moteseal_aggregate_receive(&member, NULL, frame, heard, round) !=
             MOTESEAL_AGGREGATE_ASSIGNED);

    const int32_t temperature = 2150; /* in steps of the channel's resolution */
    uint8_t size = 0;
    if (moteseal_aggregate_seal(&member, frame, &size, round, &temperature, 1) != MOTESEAL_OK) {
        return 1;
    }
    radio_send(frame, size); /* to moteseal_aggregate_head_address */
    return 0;
}
