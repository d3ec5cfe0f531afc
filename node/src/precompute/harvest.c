#include "moteseal/harvest.h"

bool moteseal_harvest_should_fill(moteseal_harvest *policy, uint32_t stored, uint32_t level,
                                  uint32_t capacity)
{
    /* The sum of the reserve and the cost could overflow. */
    bool affordable = stored >= policy->reserve && stored - policy->reserve >= policy->step_cost;
    bool needed = level <= policy->low_level && stored >= policy->start;
    bool wanted = policy->filling || needed || stored >= policy->surplus;

    policy->filling = level < capacity && affordable && wanted;
    return policy->filling;
}

uint32_t moteseal_harvest_stored(uint16_t millivolts, uint16_t empty_millivolts,
                                 uint32_t millifarads)
{
    if (millivolts <= empty_millivolts || millifarads == 0) {
        return 0;
    }
    const uint32_t each =
        ((uint32_t)millivolts * millivolts - (uint32_t)empty_millivolts * empty_millivolts) / 2000;
    return each > UINT32_MAX / millifarads ? UINT32_MAX : each * millifarads;
}
