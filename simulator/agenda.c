#include "agenda.h"

#define TICKS_IN_US (1024 / 1e6)

static int64_t wake_at(const moteseal_sim *sim, uint32_t place)
{
    return sim->nodes[sim->heap[place]].wake_us;
}

static void put(moteseal_sim *sim, uint32_t place, uint32_t index)
{
    sim->heap[place] = index;
    sim->nodes[index].place = place;
}

static void reorder(moteseal_sim_node *node)
{
    moteseal_sim *sim = node->sim;
    int64_t wake_us = node->is_interrupted ? NEVER : node->timers_us[MOTESEAL_SIM_PROCESSOR];
    for (size_t timer = 0; timer < MOTESEAL_SIM_PROCESSOR; timer++) {
        wake_us = node->timers_us[timer] < wake_us ? node->timers_us[timer] : wake_us;
    }
    uint32_t place = node->place;
    node->wake_us = wake_us = wake_us > sim->now_us ? wake_us : sim->now_us;
    for (; place > 0 && wake_at(sim, (place - 1) / 2) > wake_us; place = (place - 1) / 2) {
        put(sim, place, sim->heap[(place - 1) / 2]);
    }
    for (uint32_t child = 0; (child = 2 * place + 1) < sim->count; place = child) {
        child += child + 1 < sim->count && wake_at(sim, child + 1) < wake_at(sim, child);
        if (wake_at(sim, child) >= wake_us) {
            break;
        }
        put(sim, place, sim->heap[child]);
    }
    put(sim, place, (uint32_t)(node - sim->nodes));
}

void moteseal_sim_set_timer(moteseal_sim_node *node, moteseal_sim_timer timer, int64_t due_us)
{
    node->timers_us[timer] = due_us > node->sim->now_us ? due_us : node->sim->now_us;
    reorder(node);
}

void moteseal_sim_rouse(moteseal_sim_node *node)
{
    moteseal_sim_set_timer(node, MOTESEAL_SIM_PROCESSOR, node->free_us);
}

void moteseal_sim_interrupt(moteseal_sim_node *node, bool is_interrupted)
{
    const int64_t now_us = node->sim->now_us;
    if (is_interrupted == node->is_interrupted) {
        return;
    }
    if (is_interrupted) {
        node->interrupted_us = now_us;
    } else if (node->free_us > node->interrupted_us) {
        node->free_us += now_us - node->interrupted_us;
    }
    node->is_interrupted = is_interrupted;
    reorder(node);
}

static double own_us(const moteseal_sim_node *node)
{
    return (double)node->sim->now_us * (1 + node->drift);
}

uint32_t moteseal_sim_milliseconds(const moteseal_sim_node *node)
{
    return node->first_tick + (uint32_t)(int64_t)(own_us(node) / 1000);
}

/* The edges of two nodes' ticks do not fall together. */
static double tick_origin(const moteseal_sim_node *node)
{
    return node->first_tick / 65536.0;
}

uint16_t moteseal_sim_tick(const moteseal_sim_node *node)
{
    return (uint16_t)(int64_t)(tick_origin(node) + own_us(node) * TICKS_IN_US);
}

int64_t moteseal_sim_time_of(const moteseal_sim_node *node, uint16_t tick)
{
    const int64_t now = (int64_t)(tick_origin(node) + own_us(node) * TICKS_IN_US);
    const double then = (double)(now + (uint16_t)(tick - now));
    return (int64_t)((then - tick_origin(node)) / TICKS_IN_US / (1 + node->drift)) + 2;
}
