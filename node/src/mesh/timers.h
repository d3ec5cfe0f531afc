/* A timer is the tick at which it is due, less than 2^31 ms away. */
#ifndef MOTESEAL_MESH_TIMERS_H
#define MOTESEAL_MESH_TIMERS_H

#include "moteseal/mesh.h"

static inline bool moteseal_is_before(uint32_t tick, uint32_t other)
{
    return (tick - other) >> 31 != 0;
}

/* Whether the timer is due. If not, the poll that asks will wait no longer than until it is. */
bool moteseal_mesh_due(moteseal_mesh *mesh, uint32_t timer);

/* Below `limit`, or 0 if that is. It keeps neighbours out of step, and is no secret. */
uint32_t moteseal_mesh_jitter(moteseal_mesh *mesh, uint32_t limit);

/* A timer for between `ms` and half as much again. */
uint32_t moteseal_mesh_after(moteseal_mesh *mesh, uint32_t ms);

/* Likewise, for a wait on neighbours, which is longer on a slow link. */
uint32_t moteseal_mesh_after_hops(moteseal_mesh *mesh, uint16_t ms);

/* What the link may well take, to the sink and back. */
uint32_t moteseal_mesh_trip_ms(const moteseal_mesh *mesh);

#endif
