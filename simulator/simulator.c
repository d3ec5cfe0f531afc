#include "simulator.h"

#include <string.h>

#include "../node/src/mote/clock.h"
#include "agenda.h"
#include "drivers.h"
#include "medium.h"
#include "storage.h"
#include "traffic.h"

uint32_t moteseal_sim_ticks(const moteseal_sim *sim, uint32_t index)
{
    return moteseal_sim_milliseconds(&sim->nodes[index]);
}

void moteseal_sim_begin(moteseal_sim *sim)
{
    for (uint32_t index = 0; index < sim->count; index++) {
        moteseal_sim_node *node = &sim->nodes[index];
        node->sim = sim;
        node->place = sim->heap[index] = index;
        node->wake_us = node->antenna.listens_us = NEVER;
        for (size_t timer = 0; timer < MOTESEAL_SIM_TIMERS; timer++) {
            node->timers_us[timer] = NEVER;
        }
        node->last_parent = MOTESEAL_EVERYONE;
        node->config.node = node->command_config.node = &node->node;
        moteseal_sim_attach_storage(node);
    }
}

void moteseal_sim_settle(moteseal_sim *sim, uint32_t index)
{
    moteseal_sim_set_mode(&sim->nodes[index], sim->nodes[index].antenna.mode);
}

void moteseal_sim_switch_off(moteseal_sim *sim, uint32_t index)
{
    moteseal_sim_node *node = &sim->nodes[index];
    node->rows_dated = node->rows_taken;
    node->is_on = node->is_interrupted = node->repeats = false;
    node->inbox_size = 0;
    moteseal_sim_silence(node);
    moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER, NEVER);
    moteseal_sim_set_timer(node, MOTESEAL_SIM_PROCESSOR, NEVER);
}

static moteseal_status start(moteseal_sim_node *node, uint32_t now_ms)
{
    moteseal_status status = moteseal_node_start(&node->node, &node->board);
    if (status != MOTESEAL_OK || node->is_sink) {
        return status == MOTESEAL_OK ? moteseal_sink_start(&node->mote, &node->config, now_ms)
                                     : status;
    }
    status = moteseal_mote_start(&node->mote, &node->config, now_ms);
    if (status != MOTESEAL_OK) {
        return status;
    }
    moteseal_mote_add_collection(&node->mote);
    moteseal_mote_add_reports(&node->mote);
    return node->command_mode == NULL
               ? MOTESEAL_OK
               : moteseal_mote_add_commands(&node->mote, &node->commands, node->command_mode,
                                            &node->command_config);
}

moteseal_status moteseal_sim_switch_on(moteseal_sim *sim, uint32_t index)
{
    moteseal_sim_node *node = &sim->nodes[index];
    moteseal_sim_switch_off(sim, index);
    node->is_on = true;
    node->free_us = sim->now_us;
    const moteseal_status status = start(node, moteseal_sim_milliseconds(node));
    node->is_on = node->is_on && status == MOTESEAL_OK;
    if (node->is_on) {
        sim_driver(sim)->start(node);
        moteseal_sim_rouse(node);
    }
    return status;
}

bool moteseal_sim_hear(moteseal_sim *sim, uint32_t index, const uint8_t *frame, size_t size)
{
    moteseal_sim_node *node = &sim->nodes[index];
    return node->is_on && size <= MOTESEAL_FRAME_MAX &&
           sim_driver(sim)->take(node, frame, (uint8_t)size);
}

moteseal_status moteseal_sim_give(moteseal_sim *sim, uint32_t index, const uint8_t *message,
                                  size_t size)
{
    moteseal_sim_node *node = &sim->nodes[index];
    if (!node->is_on) {
        return MOTESEAL_STORAGE_FAILED;
    }
    moteseal_sim_rouse(node);
    return moteseal_sink_take(&node->mote, message, size);
}

static void take_rows(const moteseal_sim *sim, moteseal_sim_node *node)
{
    for (; node->rows_taken < node->row_count; node->rows_taken++) {
        moteseal_sim_row *row = &node->rows[node->rows_taken];
        if (row->due_us > sim->now_us ||
            moteseal_mote_sample(&node->mote, row->values, moteseal_mote_channels(&node->mote),
                                 row->carriage) != MOTESEAL_OK) {
            return;
        }
        row->taken_us = sim->now_us;
        row->round = node->mote.sampled_round;
    }
}

static void observe(moteseal_sim_node *node)
{
    const moteseal_clock *clock = &node->mote.clock;
    for (; node->rows_dated < node->rows_taken && moteseal_clock_is_set(clock);
         node->rows_dated++) {
        moteseal_sim_row *row = &node->rows[node->rows_dated];
        row->round = moteseal_clock_date(clock, row->round);
    }
    const uint16_t parent = moteseal_mote_parent(&node->mote);
    if (parent != MOTESEAL_EVERYONE && parent != node->last_parent) {
        node->tally.parent_changes += node->last_parent != MOTESEAL_EVERYONE;
        node->last_parent = parent;
    }
}

static bool has_verified(const moteseal_mote_work *work)
{
    for (size_t kind = MOTESEAL_WORK_SHA256_BLOCK + 1; kind < MOTESEAL_WORK_KINDS; kind++) {
        if (work->commands[kind] > 0) {
            return true;
        }
    }
    return false;
}

/* `before` is the tally's work as it was, since storage counts its own. */
static int64_t charge(const moteseal_sim *sim, moteseal_sim_node *node, const uint64_t *before)
{
    uint64_t *units = node->tally.work;
    moteseal_mote_work work;
    moteseal_mote_take_work(&node->mote, &work);
    units[MOTESEAL_SIM_POLL]++;
    units[MOTESEAL_SIM_AES_BLOCK] += work.aes_blocks;
    units[MOTESEAL_SIM_SAMPLE] += work.samples;
    units[MOTESEAL_SIM_AGREEMENT] += work.agreements;
    units[MOTESEAL_SIM_SIGNATURE] += work.signatures;
    units[MOTESEAL_SIM_SIGNED_BYTE] += work.signed_bytes;
    for (size_t kind = 0; kind < MOTESEAL_WORK_KINDS; kind++) {
        units[MOTESEAL_SIM_COMMAND_WORK + kind] += work.commands[kind];
    }
    units[MOTESEAL_SIM_LEDGER_SAVE] +=
        units[MOTESEAL_SIM_WRITTEN_BYTE] != before[MOTESEAL_SIM_WRITTEN_BYTE] &&
        has_verified(&work);
    double busy_us = 1; /* so that time passes, whatever a mote does */
    for (size_t unit = 0; unit < MOTESEAL_SIM_UNITS; unit++) {
        busy_us += (double)(units[unit] - before[unit]) * sim->unit_us[unit];
    }
    return (int64_t)busy_us;
}

static moteseal_sim_event act(moteseal_sim *sim, moteseal_sim_node *node)
{
    const moteseal_action *action = &node->action;
    int64_t wake_us = node->free_us;
    if (action->kind == MOTESEAL_SEND) {
        memcpy(node->frame, action->bytes, action->size);
        node->frame_size = action->size;
        node->traffic = moteseal_sim_traffic_of(&node->mote);
        node->swallows = false;
    } else if (action->kind == MOTESEAL_SLEEP) {
        const int64_t due_us =
            sim->now_us + (int64_t)(action->wait_ms * 1000.0 / (1 + node->drift));
        wake_us = due_us > wake_us ? due_us + 1 : wake_us;
    }
    moteseal_sim_set_timer(node, MOTESEAL_SIM_PROCESSOR, wake_us);
    sim_driver(sim)->after_poll(node);
    return action->kind == MOTESEAL_UPLINK ? MOTESEAL_SIM_UPLINK
           : action->kind == MOTESEAL_OBEY || action->kind == MOTESEAL_OBEY_PIECE
               ? MOTESEAL_SIM_OBEYED
           : action->kind == MOTESEAL_SEND && node->is_tapped ? MOTESEAL_SIM_TAPPED
                                                              : MOTESEAL_SIM_TIME_UP;
}

/* A poll takes effect at once, and the processor is then busy for as long as it would have taken.
 */
static moteseal_sim_event poll(moteseal_sim *sim, moteseal_sim_node *node)
{
    uint64_t before[MOTESEAL_SIM_UNITS];
    memcpy(before, node->tally.work, sizeof before);
    const moteseal_status status = sim_driver(sim)->poll(node, moteseal_sim_milliseconds(node));
    if (node->action.kind == MOTESEAL_SAMPLE) {
        take_rows(sim, node);
    }
    observe(node);
    node->free_us = sim->now_us + charge(sim, node, before);
    if (status != MOTESEAL_OK || !node->is_on) {
        moteseal_sim_switch_off(sim, sim->subject);
        return MOTESEAL_SIM_STOPPED;
    }
    return act(sim, node);
}

static moteseal_sim_event step(moteseal_sim *sim, moteseal_sim_node *node)
{
    if (node->timers_us[MOTESEAL_SIM_AIR] == sim->now_us) {
        return moteseal_sim_air_step(node) && sim->captures ? MOTESEAL_SIM_AIRED
                                                            : MOTESEAL_SIM_TIME_UP;
    }
    if (node->timers_us[MOTESEAL_SIM_DRIVER] == sim->now_us) {
        sim_driver(sim)->step(node);
        return MOTESEAL_SIM_TIME_UP;
    }
    if (node->free_us > sim->now_us) {
        moteseal_sim_rouse(node);
        return MOTESEAL_SIM_TIME_UP;
    }
    return poll(sim, node);
}

moteseal_sim_event moteseal_sim_run(moteseal_sim *sim, int64_t until_us)
{
    while (sim->nodes[sim->heap[0]].wake_us <= until_us) {
        sim->subject = sim->heap[0];
        sim->now_us = sim->nodes[sim->subject].wake_us;
        const moteseal_sim_event event = step(sim, &sim->nodes[sim->subject]);
        if (event != MOTESEAL_SIM_TIME_UP) {
            return event;
        }
    }
    sim->now_us = until_us;
    return MOTESEAL_SIM_TIME_UP;
}
