/* A mote with nothing attached, which only relays. `moteseal firmware --sensors` replaces this. */
#include "devices.h"

void sensors_sample(moteseal_mote *mote)
{
    (void)mote;
}

uint16_t actuator_verbs(void)
{
    return 0;
}

uint8_t actuator_act(const moteseal_action *command)
{
    (void)command;
    return 0;
}
