/* The collection tree, after Gnawali et al., "Collection Tree Protocol".
 *
 * A beacon may be a replay, so it is only a hint. A node takes a parent, or a parent's new place in
 * the tree, only from the echo of its own probe. */
#ifndef MOTESEAL_MESH_TREE_H
#define MOTESEAL_MESH_TREE_H

#include "moteseal/mesh.h"

void moteseal_tree_start(moteseal_mesh *mesh);

/* Queues the beacon or the probe that is due. */
void moteseal_tree_step(moteseal_mesh *mesh);

/* Takes a beacon, a probe or an echo. */
void moteseal_tree_receive(moteseal_mesh *mesh, uint16_t sender, const uint8_t *message,
                           uint8_t size);

/* A frame took so many attempts, or with 0 never arrived. */
void moteseal_tree_note_link(moteseal_mesh *mesh, uint16_t neighbour, uint8_t attempts);

/* Whether a message with this rank may go further up. Marks one that came the wrong way. */
bool moteseal_tree_admits(moteseal_mesh *mesh, uint8_t *rank);

/* The station has, or has not, been getting what this node sends through its parent. */
void moteseal_tree_judge_parent(moteseal_mesh *mesh, bool delivers);

/* Makes beacons frequent again, if their interval has doubled more often than this. */
void moteseal_tree_hurry(moteseal_mesh *mesh, uint8_t doublings);

/* Counts against all other neighbours, for as long as it is called before each step. */
void moteseal_tree_prefer(moteseal_mesh *mesh, uint16_t address, bool is_new);

#endif
