/* The nodes' clocks and timers. A heap keeps the node that is due first at its top. */
#ifndef MOTESEAL_SIMULATOR_AGENDA_H
#define MOTESEAL_SIMULATOR_AGENDA_H

#include "simulator.h"

#define NEVER INT64_MAX

void moteseal_sim_set_timer(moteseal_sim_node *node, moteseal_sim_timer timer, int64_t due_us);

/* The node polls as soon as its processor is free. */
void moteseal_sim_rouse(moteseal_sim_node *node);

/* An interrupt holds up the processor's work and its polls, until it is left. */
void moteseal_sim_interrupt(moteseal_sim_node *node, bool is_interrupted);

uint32_t moteseal_sim_milliseconds(const moteseal_sim_node *node);

/* The sleeping link's tick, and when a later one will begin. */
uint16_t moteseal_sim_tick(const moteseal_sim_node *node);
int64_t moteseal_sim_time_of(const moteseal_sim_node *node, uint16_t tick);

#endif
