/* What lies between a simulated mote and its antenna. */
#ifndef MOTESEAL_SIMULATOR_DRIVERS_H
#define MOTESEAL_SIMULATOR_DRIVERS_H

#include "simulator.h"

typedef struct moteseal_sim_driver {
    void (*start)(moteseal_sim_node *node);

    /* Fills in the node's action. It is MOTESEAL_SEND when a frame goes to the driver. */
    moteseal_status (*poll)(moteseal_sim_node *node, uint32_t now_ms);
    void (*after_poll)(moteseal_sim_node *node); /* once `free_us` is known */

    void (*step)(moteseal_sim_node *node); /* for the timer MOTESEAL_SIM_DRIVER */
    void (*sent)(moteseal_sim_node *node);

    /* What the radio was receiving has ended. */
    void (*heard)(moteseal_sim_node *node, const moteseal_sim_node *sender, bool is_sound);

    /* Puts a frame in the inbox, if there is room. */
    bool (*take)(moteseal_sim_node *node, const uint8_t *frame, uint8_t size);
} moteseal_sim_driver;

extern const moteseal_sim_driver moteseal_sim_sleeping;
extern const moteseal_sim_driver moteseal_sim_listening;

static inline const moteseal_sim_driver *sim_driver(const moteseal_sim *sim)
{
    return sim->sleeps ? &moteseal_sim_sleeping : &moteseal_sim_listening;
}

#endif
