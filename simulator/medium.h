/* The air, and the part of a radio that faces it. */
#ifndef MOTESEAL_SIMULATOR_MEDIUM_H
#define MOTESEAL_SIMULATOR_MEDIUM_H

#include "simulator.h"

bool moteseal_sim_happens(moteseal_sim *sim, double chance);

int64_t moteseal_sim_bytes_us(const moteseal_sim *sim, unsigned bytes);

/* Only for the tally. */
void moteseal_sim_set_mode(moteseal_sim_node *node, moteseal_sim_mode mode);

/* The receiver takes a turnaround to come on, unless it is on. */
void moteseal_sim_listen(moteseal_sim_node *node, moteseal_sim_mode mode);
void moteseal_sim_deafen(moteseal_sim_node *node, moteseal_sim_mode mode);

/* Switches the radio off, even in the middle of sending. */
void moteseal_sim_silence(moteseal_sim_node *node);

/* What an assessment that ends now finds. */
bool moteseal_sim_is_busy(const moteseal_sim_node *node);

bool moteseal_sim_is_sending(const moteseal_sim_node *node);

/* Each begins with a turnaround, and ends in the driver's `sent`. The preamble stands for another
 * stack's wait for a receiver: it fills the air, and nobody receives it. */
void moteseal_sim_transmit(moteseal_sim_node *node, int64_t preamble_us);
void moteseal_sim_acknowledge(moteseal_sim_node *node, const moteseal_sim_node *sender);

/* Counts the node's frame, once however many copies follow. */
void moteseal_sim_count_frame(moteseal_sim_node *node);

uint16_t moteseal_sim_destination(const moteseal_sim_node *sender);

/* Whether what the sender sends passes the node's filter of addresses. */
bool moteseal_sim_is_for(const moteseal_sim_node *node, const moteseal_sim_node *sender);

/* Whether what the sender sends is the acknowledgement of the node's frame. */
bool moteseal_sim_answers(const moteseal_sim_node *node, const moteseal_sim_node *sender);

/* For the timer MOTESEAL_SIM_AIR. Gives whether a frame or an acknowledgement has begun. */
bool moteseal_sim_air_step(moteseal_sim_node *node);

#endif
