#include "medium.h"

#include "agenda.h"
#include "chip.h"
#include "drivers.h"
#include "storage.h"

enum {
    QUIET,
    TURNING,
    IN_PREAMBLE,
    IN_FRAME,
};

enum {
    SEQUENCE_AT = 2,
    DESTINATION_AT = 5,
};

bool moteseal_sim_happens(moteseal_sim *sim, double chance)
{
    return chance > 0 && (double)(moteseal_sim_draw(sim) >> 11) * 0x1p-53 < chance;
}

int64_t moteseal_sim_bytes_us(const moteseal_sim *sim, unsigned bytes)
{
    return (int64_t)(bytes * sim->byte_us);
}

void moteseal_sim_set_mode(moteseal_sim_node *node, moteseal_sim_mode mode)
{
    moteseal_sim_antenna *antenna = &node->antenna;
    const int64_t lasted_us = node->sim->now_us - antenna->mode_began_us;
    node->tally.mode_us[antenna->mode] += lasted_us;
    if (antenna->mode == MOTESEAL_SIM_TRANSMITTING && !antenna->acknowledges) {
        node->tally.traffic_us[node->traffic] += lasted_us;
    }
    antenna->mode = node->stands_by && mode == MOTESEAL_SIM_LISTENING ? MOTESEAL_SIM_OFF : mode;
    antenna->mode_began_us = node->sim->now_us;
}

void moteseal_sim_listen(moteseal_sim_node *node, moteseal_sim_mode mode)
{
    if (node->antenna.listens_us == NEVER) {
        node->antenna.listens_us =
            node->sim->now_us + moteseal_sim_bytes_us(node->sim, TURNAROUND_BYTES);
    }
    moteseal_sim_set_mode(node, mode);
}

void moteseal_sim_deafen(moteseal_sim_node *node, moteseal_sim_mode mode)
{
    node->antenna.listens_us = NEVER;
    node->antenna.source = NULL;
    moteseal_sim_set_mode(node, mode);
}

bool moteseal_sim_is_busy(const moteseal_sim_node *node)
{
    const int64_t began_us = node->sim->now_us - moteseal_sim_bytes_us(node->sim, ASSESSMENT_BYTES);
    return node->antenna.signals > 0 || node->antenna.quiet_us > began_us;
}

bool moteseal_sim_is_sending(const moteseal_sim_node *node)
{
    return node->antenna.stage != QUIET;
}

static void turn(moteseal_sim_node *node, bool acknowledges, int64_t preamble_us)
{
    const moteseal_sim *sim = node->sim;
    moteseal_sim_deafen(node, MOTESEAL_SIM_TRANSMITTING);
    node->antenna.acknowledges = acknowledges;
    node->antenna.preamble_us = preamble_us;
    node->antenna.stage = TURNING;

    /* The signal is timed as it arrives. Its sender does not pay for the way. */
    node->tally.mode_us[MOTESEAL_SIM_TRANSMITTING] -= sim->delay_us;
    node->tally.mode_us[MOTESEAL_SIM_LISTENING] += sim->delay_us;
    moteseal_sim_set_timer(node, MOTESEAL_SIM_AIR,
                           sim->now_us + moteseal_sim_bytes_us(sim, TURNAROUND_BYTES) +
                               sim->delay_us);
}

void moteseal_sim_transmit(moteseal_sim_node *node, int64_t preamble_us)
{
    turn(node, false, preamble_us);
}

void moteseal_sim_acknowledge(moteseal_sim_node *node, const moteseal_sim_node *sender)
{
    node->sim->bytes[sender->traffic] += UNSEEN_BYTES + ACKNOWLEDGEMENT_SIZE;
    node->antenna.sequence = sender->frame[SEQUENCE_AT];
    turn(node, true, 0);
}

void moteseal_sim_count_frame(moteseal_sim_node *node)
{
    node->tally.frames++;
    node->tally.bytes += UNSEEN_BYTES + node->frame_size;
    node->sim->bytes[node->traffic] += UNSEEN_BYTES + node->frame_size;
}

uint16_t moteseal_sim_destination(const moteseal_sim_node *sender)
{
    return (uint16_t)(sender->frame[DESTINATION_AT + 1] << 8 | sender->frame[DESTINATION_AT]);
}

bool moteseal_sim_is_for(const moteseal_sim_node *node, const moteseal_sim_node *sender)
{
    const uint16_t to = moteseal_sim_destination(sender);
    return !sender->antenna.acknowledges &&
           (to == MOTESEAL_EVERYONE || to == node->mote.mesh.address);
}

bool moteseal_sim_answers(const moteseal_sim_node *node, const moteseal_sim_node *sender)
{
    return sender->antenna.acknowledges && sender->antenna.sequence == node->frame[SEQUENCE_AT];
}

static void raise_signal(const moteseal_sim_node *sender)
{
    for (uint32_t i = 0; i < sender->hearer_count; i++) {
        moteseal_sim_antenna *antenna = &sender->sim->nodes[sender->hearers[i]].antenna;
        antenna->signals++;
        antenna->is_garbled = true;
    }
}

static void begin_frame(moteseal_sim_node *sender)
{
    for (uint32_t i = 0; i < sender->hearer_count; i++) {
        moteseal_sim_antenna *antenna = &sender->sim->nodes[sender->hearers[i]].antenna;
        if (antenna->source == NULL && antenna->mode != MOTESEAL_SIM_OFF &&
            antenna->listens_us <= sender->sim->now_us) {
            antenna->source = sender;
            antenna->is_garbled = antenna->signals > 1;
            antenna->source_began_us = sender->sim->now_us;
        }
    }
}

static void drop_signal(moteseal_sim_node *sender, bool is_whole)
{
    moteseal_sim *sim = sender->sim;
    for (uint32_t i = 0; i < sender->hearer_count; i++) {
        moteseal_sim_node *hearer = &sim->nodes[sender->hearers[i]];
        hearer->antenna.signals--;
        hearer->antenna.quiet_us = sim->now_us;
        if (hearer->antenna.source != sender) {
            continue;
        }
        hearer->antenna.source = NULL;
        const bool is_clear = is_whole && !hearer->antenna.is_garbled;
        const bool is_sound = is_clear && !moteseal_sim_happens(sim, sim->loss);
        if (moteseal_sim_is_for(hearer, sender)) {
            hearer->tally.collided += !is_clear;
            hearer->tally.lost += is_clear && !is_sound;
        }
        sim_driver(sim)->heard(hearer, sender, is_sound);
    }
}

void moteseal_sim_silence(moteseal_sim_node *node)
{
    if (node->antenna.stage >= IN_PREAMBLE) {
        drop_signal(node, false);
    }
    node->antenna.stage = QUIET;
    moteseal_sim_deafen(node, MOTESEAL_SIM_OFF);
    moteseal_sim_set_timer(node, MOTESEAL_SIM_AIR, NEVER);
}

bool moteseal_sim_air_step(moteseal_sim_node *node)
{
    const moteseal_sim *sim = node->sim;
    moteseal_sim_antenna *antenna = &node->antenna;
    if (antenna->stage == IN_FRAME) {
        antenna->stage = QUIET;
        moteseal_sim_set_timer(node, MOTESEAL_SIM_AIR, NEVER);
        drop_signal(node, true);
        sim_driver(sim)->sent(node);
        return false;
    }
    if (antenna->stage == TURNING) {
        raise_signal(node);
        if (antenna->preamble_us > 0) {
            antenna->stage = IN_PREAMBLE;
            moteseal_sim_set_timer(node, MOTESEAL_SIM_AIR, sim->now_us + antenna->preamble_us);
            return false;
        }
    }
    const unsigned size = antenna->acknowledges ? ACKNOWLEDGEMENT_SIZE : node->frame_size;
    antenna->stage = IN_FRAME;
    begin_frame(node);
    moteseal_sim_set_timer(node, MOTESEAL_SIM_AIR,
                           sim->now_us + moteseal_sim_bytes_us(sim, UNSEEN_BYTES + size));
    return true;
}
