/* The sensors and the actuator of a mote on the emulated air, whose image is otherwise the one that
 * is flashed. Numbers are little-endian. It tells:
 *
 *   SAMPLE  the samples it holds (2), and whether it has a time (1). The host answers with a count
 *           (1), which may be 0, a carriage (1) and the values (4 each)
 *   OBEY    the payload */
#include "../../app/mesh/devices.h"
#include "../probe.h"

enum {
    SAMPLE,
    OBEY
};

void sensors_sample(moteseal_mote *mote)
{
    int32_t values[MOTESEAL_CHANNELS_MAX];
    uint32_t seconds = 0;
    const uint16_t held = moteseal_mote_held(mote);
    probe_write(SAMPLE);
    probe_write((uint8_t)held);
    probe_write((uint8_t)(held >> 8));
    probe_write(moteseal_mote_time(mote, clock_now(), &seconds, &seconds));
    probe_raise(PROBE_SEND);
    const uint8_t count = probe_read();
    const moteseal_carriage carriage = (moteseal_carriage)probe_read();
    for (size_t i = 0; i < count * sizeof *values; i++) {
        ((uint8_t *)values)[i] = probe_read();
    }
    if (moteseal_mote_sample(mote, values, count, carriage) != MOTESEAL_OK) {
        return; /* the host had no sample for this round */
    }
}

uint16_t actuator_verbs(void)
{
    return UINT16_MAX;
}

uint8_t actuator_act(const moteseal_action *command)
{
    probe_write(OBEY);
    for (uint8_t i = 0; i < command->size; i++) {
        probe_write(command->bytes[i]);
    }
    probe_raise(PROBE_SEND);
    return 0;
}
