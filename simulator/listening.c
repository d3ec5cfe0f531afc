/* A radio that always listens, with 802.15.4's unslotted CSMA-CA. With `wake_us` it stands for
 * another stack's low-power listening, whose senders fill the air until the receiver wakes. */
#include <string.h>

#include "agenda.h"
#include "chip.h"
#include "drivers.h"
#include "medium.h"
#include "storage.h"

/* The defaults of macMinBE, macMaxBE and macMaxCSMABackoffs. */
#define FIRST_EXPONENT 3U
#define LAST_EXPONENT 5U
#define BACKOFFS_MAX 4U

enum {
    IDLE,
    BACKING_OFF,
    SENDING,
    AWAITING,
};

static void start(moteseal_sim_node *node)
{
    node->stage = IDLE;
    moteseal_sim_listen(node, MOTESEAL_SIM_LISTENING);
}

static moteseal_status poll(moteseal_sim_node *node, uint32_t now_ms)
{
    node->has_just_received = node->inbox_size != 0 && !node->has_just_received;
    if (node->has_just_received) {
        moteseal_mote_receive(&node->mote, node->inbox, node->inbox_size, now_ms);
        node->inbox_size = 0;
        node->action = (moteseal_action){.kind = MOTESEAL_SLEEP};
        return MOTESEAL_OK;
    }
    const moteseal_status status = moteseal_mote_poll(&node->mote, now_ms, &node->action);
    node->action.wait_ms = node->inbox_size != 0 ? 0 : node->action.wait_ms;
    return status;
}

static void charge_for_receiving(moteseal_sim_node *node, int64_t us)
{
    node->tally.mode_us[MOTESEAL_SIM_RECEIVING] += us;
    node->tally.mode_us[MOTESEAL_SIM_LISTENING] -= us;
}

/* A slot is long enough to hear a neighbour who chose an earlier one. */
static void back_off(moteseal_sim_node *node, int64_t from_us)
{
    moteseal_sim *sim = node->sim;
    const unsigned exponent = FIRST_EXPONENT + node->backoffs;
    const uint64_t slots =
        moteseal_sim_draw(sim) % (1U << (exponent < LAST_EXPONENT ? exponent : LAST_EXPONENT));
    const int64_t slot_us =
        moteseal_sim_bytes_us(sim, BACKOFF_BYTES) + sim->delay_us + sim->wake_us / 4;
    node->stage = BACKING_OFF;
    moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER,
                           from_us + (int64_t)slots * slot_us +
                               moteseal_sim_bytes_us(sim, ASSESSMENT_BYTES));
}

/* The application waits for its radio. */
static void after_poll(moteseal_sim_node *node)
{
    if (node->action.kind == MOTESEAL_SEND) {
        node->backoffs = 0;
        back_off(node, node->free_us);
        node->free_us = node->sim->now_us;
        moteseal_sim_interrupt(node, true);
    }
}

static void finish(moteseal_sim_node *node, bool arrived)
{
    node->arrived = arrived || (node->repeats && node->arrived);
    node->repeats = !node->repeats && moteseal_sim_happens(node->sim, node->sim->duplicates);
    if (!moteseal_sim_is_sending(node)) {
        moteseal_sim_set_mode(node, MOTESEAL_SIM_LISTENING);
    }
    if (node->repeats) {
        node->backoffs = 0;
        back_off(node, node->sim->now_us);
        return;
    }
    node->stage = IDLE;
    moteseal_mote_sent(&node->mote, node->arrived, moteseal_sim_milliseconds(node));
    moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER, NEVER);
    moteseal_sim_interrupt(node, false);
}

/* All wake within an interval, and one at any moment of it. A sink does not sleep. */
static int64_t preamble_us(moteseal_sim_node *node)
{
    moteseal_sim *sim = node->sim;
    const uint16_t to = moteseal_sim_destination(node);
    if (sim->wake_us == 0 || to == MOTESEAL_EVERYONE) {
        return sim->wake_us;
    }
    for (uint32_t i = 0; i < node->hearer_count; i++) {
        const moteseal_sim_node *hearer = &sim->nodes[node->hearers[i]];
        if (hearer->is_on && hearer->mote.mesh.address == to) {
            return hearer->is_sink ? 0 : (int64_t)(moteseal_sim_draw(sim) % (uint64_t)sim->wake_us);
        }
    }
    return sim->wake_us;
}

static void step(moteseal_sim_node *node)
{
    if (node->stage == AWAITING || node->swallows) {
        finish(node, node->swallows || node->hears_forgeries);
        return;
    }
    charge_for_receiving(node, moteseal_sim_bytes_us(node->sim, ASSESSMENT_BYTES));
    if (!moteseal_sim_is_busy(node) && !moteseal_sim_is_sending(node)) {
        node->stage = SENDING;
        moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER, NEVER);
        moteseal_sim_count_frame(node);
        moteseal_sim_transmit(node, preamble_us(node));
    } else if (node->backoffs++ < BACKOFFS_MAX) {
        back_off(node, node->sim->now_us);
    } else {
        finish(node, false);
    }
}

static void sent(moteseal_sim_node *node)
{
    const moteseal_sim *sim = node->sim;
    moteseal_sim_listen(node, MOTESEAL_SIM_LISTENING);
    if (node->antenna.acknowledges) {
        return;
    }
    if (moteseal_sim_destination(node) == MOTESEAL_EVERYONE) {
        finish(node, true);
        return;
    }
    node->stage = AWAITING;
    moteseal_sim_set_mode(node, MOTESEAL_SIM_RECEIVING);
    moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER,
                           sim->now_us + moteseal_sim_bytes_us(sim, ACKNOWLEDGEMENT_WAIT_BYTES) +
                               sim->delay_us);
}

static bool take(moteseal_sim_node *node, const uint8_t *frame, uint8_t size)
{
    if (node->inbox_size != 0 || !moteseal_mote_wants(&node->mote, frame, size)) {
        return false;
    }
    memcpy(node->inbox, frame, size);
    node->inbox_size = size;
    moteseal_sim_rouse(node);
    return true;
}

static void heard(moteseal_sim_node *node, const moteseal_sim_node *sender, bool is_sound)
{
    if (node->stage == AWAITING) {
        if (is_sound && moteseal_sim_answers(node, sender)) {
            finish(node, true);
        }
    } else if (moteseal_sim_is_for(node, sender)) {
        charge_for_receiving(node, node->sim->now_us - node->antenna.source_began_us);
        if (is_sound && take(node, sender->frame, sender->frame_size)) {
            node->tally.received++;
            if (moteseal_sim_destination(sender) != MOTESEAL_EVERYONE) {
                moteseal_sim_acknowledge(node, sender);
            }
        }
    }
}

const moteseal_sim_driver moteseal_sim_listening = {start, poll,  after_poll, step,
                                                    sent,  heard, take};
