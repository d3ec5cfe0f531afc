/* When to fill the pool of coupons from harvested energy. See docs/firmware/coupons.md. */
#ifndef MOTESEAL_HARVEST_H
#define MOTESEAL_HARVEST_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Energies are in any one unit, such as microjoules. Filling goes in runs: one begins at `start`
 * or `surplus`, and lasts until the pool is full or only the reserve is left. */
typedef struct moteseal_harvest {
    uint32_t reserve;   /* never spent on filling, whatever the other members say */
    uint32_t step_cost; /* the most that the caller spends on filling before it asks again */
    uint32_t start;     /* a run begins here if the pool is low */
    uint32_t surplus;   /* and here if it has any room, since this energy would leak or spill */
    uint32_t low_level; /* the pool is low with this many coupons or fewer */
    bool filling;       /* private; start with false */
} moteseal_harvest;

/* Whether to take a step of filling now. `stored` is the energy that the board reports, and the
 * pool holds `level` coupons of `capacity`. */
bool moteseal_harvest_should_fill(moteseal_harvest *policy, uint32_t stored, uint32_t level,
                                  uint32_t capacity);

/* The microjoules above `empty_millivolts` in a store at `millivolts`, or UINT32_MAX if they are
 * more. A battery counts as its charge divided by its fall in voltage: two AA cells are about 9,000
 * F. */
uint32_t moteseal_harvest_stored(uint16_t millivolts, uint16_t empty_millivolts,
                                 uint32_t millifarads);

#ifdef __cplusplus
}
#endif

#endif
