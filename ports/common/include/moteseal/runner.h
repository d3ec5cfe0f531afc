/* All that the systems' modules share: a mote's memory, its start, and one turn of its loop. */
#ifndef MOTESEAL_RUNNER_H
#define MOTESEAL_RUNNER_H

#include "moteseal/port.h"
#include "moteseal/stack.h"

#ifndef MOTESEAL_PORT_PEERS
#define MOTESEAL_PORT_PEERS 16
#endif
#ifndef MOTESEAL_PORT_QUEUE
#define MOTESEAL_PORT_QUEUE 1024
#endif
#ifndef MOTESEAL_PORT_BACKLOG
#define MOTESEAL_PORT_BACKLOG 1024
#endif

/* The mote's, and room for a datagram, a module's frames and a saved context. The application's
 * callbacks and the system's drivers run at the top of it. */
#define MOTESEAL_PORT_STACK (MOTESEAL_STACK_MOTE + 512)

/* Secret. Start with all zeros, and fill in the first three members. */
typedef struct moteseal_runner {
    const moteseal_application *application;
    moteseal_board board;
    void (*send)(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes, size_t size);

    bool is_running;
    bool has_failed;
    uint32_t failed_ms;
    moteseal_node node;
    moteseal_mote mote;
    moteseal_mote_config config;
    moteseal_udp link;
    moteseal_udp_peer peers[MOTESEAL_PORT_PEERS];
    moteseal_commands commands;
    moteseal_command_config rules;
    moteseal_command_slot slots[4];
    moteseal_command_key keys[4];
    moteseal_command_suspect suspects[16];
    uint8_t queue[MOTESEAL_PORT_QUEUE];
    uint8_t backlog[MOTESEAL_PORT_BACKLOG];
} moteseal_runner;

/* Takes one step, the first of which starts the node. Gives how long to wait for a datagram before
 * the next: at most a minute, and maybe no time. */
uint32_t moteseal_runner_step(moteseal_runner *self, uint32_t now_ms);

void moteseal_runner_receive(moteseal_runner *self, const moteseal_udp_endpoint *from,
                             const uint8_t *bytes, size_t size, uint32_t now_ms);

#endif
