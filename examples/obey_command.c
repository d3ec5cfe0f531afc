/* Obey a command once, if one of the fleet's users signed it, and pass it on. */
#include <stdio.h>

#include "board.h"
#include "identity.h" /* from `moteseal fleet export` */
#include "moteseal/command.h"
#include "network.h" /* from `moteseal fleet export-table` */

static moteseal_node node;
static moteseal_commands commands;
static moteseal_command_config config;
static moteseal_command_slot queue[2];

static const moteseal_command_now *now(void)
{
    static moteseal_command_now moment = {.energy = 255};
    moment.ms = board_milliseconds();
    moment.clock = board_seconds();
    return &moment;
}

int main(void)
{
    moteseal_command_defaults(&config);
    config.node = &node;
    config.table = moteseal_network_table;
    config.provisioning = moteseal_provisioning;
    config.queue = queue;
    config.queue_size = 2;
    if (moteseal_node_start_compiled(&node, board_start(), moteseal_identity) != MOTESEAL_OK ||
        moteseal_command_start(&commands, moteseal_p256_command_solo(), &config, now()) !=
            MOTESEAL_OK) {
        return 1;
    }

    moteseal_command_action action;
    while (moteseal_command_poll(&commands, now(), &action) == MOTESEAL_OK) {
        if (action.kind == MOTESEAL_COMMAND_DELIVER) {
            (void)fprintf(stderr, "obeying: %.*s\n", action.size, (const char *)action.bytes);
        } else if (action.kind == MOTESEAL_COMMAND_BROADCAST ||
                   action.kind == MOTESEAL_COMMAND_REPORT) {
            radio_send(action.bytes, action.size);
        } else if (action.kind == MOTESEAL_COMMAND_IDLE) {
            uint8_t frame[MOTESEAL_COMMAND_FRAME_MAX];
            const uint16_t sender = 0; /* a real radio gives the neighbour's address */
            const size_t size = radio_receive(frame, sizeof frame, action.wait_ms);
            if (size > 0) {
                moteseal_command_receive(&commands, frame, size, sender, now());
            }
        }
    }
    return 1;
}
