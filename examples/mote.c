/* A whole mote: it relays, seals a reading in each round, signs every tenth, and obeys commands. */
#include "moteseal/mote.h"

#include "board.h"
#include "identity.h" /* from `moteseal fleet export` */
#include "network.h"  /* from `moteseal fleet export-table` */
#include "station.h"  /* from `moteseal fleet export-station-table` */

static moteseal_node node;
static moteseal_mote mote;
static moteseal_mote_config config;
static moteseal_commands commands;
static moteseal_command_config rules;
static moteseal_command_slot slots[2];
static uint8_t queue[MOTESEAL_QUEUE_MIN], backlog[272], frame[MOTESEAL_FRAME_MAX], rounds;

static bool start(void)
{
    moteseal_mote_defaults(&config);
    moteseal_command_defaults(&rules);
    const moteseal_command_mode *solo = moteseal_p256_command_solo();
    config.node = rules.node = &node, config.membership = moteseal_membership;
    config.station_table = moteseal_station_table;
    config.queue = queue, config.queue_size = sizeof queue;
    config.backlog = backlog, config.backlog_size = sizeof backlog;
    rules.table = moteseal_network_table;
    rules.read_provisioning = moteseal_mote_provisioning;
    rules.answers = true, rules.beacon_ms = 0; /* the mesh's own beacons serve for catching up */
    rules.queue = slots, rules.queue_size = 2;
    if (moteseal_node_start_compiled(&node, board_start(), moteseal_identity) != MOTESEAL_OK ||
        moteseal_mote_start(&mote, &config, board_milliseconds()) != MOTESEAL_OK) {
        return false;
    }
    moteseal_mote_add_collection(&mote);
    moteseal_mote_add_reports(&mote);
    return moteseal_mote_add_commands(&mote, &commands, solo, &rules) == MOTESEAL_OK;
}

int main(void)
{
    moteseal_action action;
    bool runs = start();
    while (runs && moteseal_mote_poll(&mote, board_milliseconds(), &action) == MOTESEAL_OK) {
        if (action.kind == MOTESEAL_SEND) {
            const bool arrived = radio_send(action.bytes, action.size);
            moteseal_mote_sent(&mote, arrived, board_milliseconds());
        } else if (action.kind == MOTESEAL_SAMPLE) {
            const int32_t temperature = 2150; /* in steps of the channel's resolution */
            const moteseal_carriage how = ++rounds % 10 == 0 ? MOTESEAL_SIGNED : MOTESEAL_SEALED;
            runs = moteseal_mote_sample(&mote, &temperature, 1, how) == MOTESEAL_OK;
        } else if (action.kind == MOTESEAL_OBEY) {
            board_obey(action.bytes, action.size);
        } else {
            const size_t size = radio_receive(frame, sizeof frame, action.wait_ms);
            moteseal_mote_receive(&mote, frame, size, board_milliseconds());
        }
    }
    return 1;
}
