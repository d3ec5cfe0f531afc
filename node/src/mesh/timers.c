#include "timers.h"

#define TRIP_FOR_A_HOP_MS 250U

bool moteseal_mesh_due(moteseal_mesh *mesh, uint32_t timer)
{
    if (!moteseal_is_before(mesh->now_ms, timer)) {
        return true;
    }
    if (timer - mesh->now_ms < mesh->wait_ms) {
        mesh->wait_ms = timer - mesh->now_ms;
    }
    return false;
}

/* Marsaglia's xorshift. */
uint32_t moteseal_mesh_jitter(moteseal_mesh *mesh, uint32_t limit)
{
    uint32_t state = mesh->chance;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    mesh->chance = state;
    return limit == 0 ? 0 : state % limit;
}

uint32_t moteseal_mesh_after(moteseal_mesh *mesh, uint32_t ms)
{
    return mesh->now_ms + ms + moteseal_mesh_jitter(mesh, ms / 2);
}

uint32_t moteseal_mesh_after_hops(moteseal_mesh *mesh, uint16_t ms)
{
    return moteseal_mesh_after(mesh, (uint32_t)ms << mesh->slowness);
}

uint32_t moteseal_mesh_trip_ms(const moteseal_mesh *mesh)
{
    return (uint32_t)(mesh->tree.depth * TRIP_FOR_A_HOP_MS) << mesh->slowness;
}
