/* A stranger is a neighbour whose frames fail their code, as they do until it has the same network
 * key. The station is told of it, and replies with the stranger's grant if it deserves one. */
#ifndef MOTESEAL_MESH_STRANGERS_H
#define MOTESEAL_MESH_STRANGERS_H

#include "frames.h"

/* For a frame that is not authentic. A grant vouches for itself, so one is copied to `message`,
 * and this gives its size. For all else it gives 0. */
uint8_t moteseal_stranger_hear(moteseal_mesh *mesh, const moteseal_fragment *fragment,
                               uint8_t *message);

#endif
