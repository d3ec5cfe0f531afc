/* A driver that carries out the orders of moteseal/radio.h, from an interrupt. */
#include <string.h>

#include "../node/src/mote/wakes.h"
#include "agenda.h"
#include "chip.h"
#include "drivers.h"
#include "medium.h"

enum {
    ASLEEP,
    WATCHING,
    FIRST_ASSESSMENT,
    LAST_ASSESSMENT,
    RECEIVING,
    ACKNOWLEDGING,
    UNLOADING,
    LOADING,
    SENDING,
    AWAITING,
    HEARING_ANSWER,
};

static void enter(moteseal_sim_node *node, uint8_t stage, int64_t for_us)
{
    node->stage = stage;
    moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER,
                           for_us == NEVER ? NEVER : node->sim->now_us + for_us);
}

static int64_t assessment_us(const moteseal_sim *sim)
{
    return moteseal_sim_bytes_us(sim, TURNAROUND_BYTES + ASSESSMENT_BYTES);
}

static moteseal_sim_mode sniffing_mode(const moteseal_sim_node *node)
{
    return node->radio.doing == DOING_SNIFF ? MOTESEAL_SIM_LISTENING : MOTESEAL_SIM_RECEIVING;
}

static void wait(moteseal_sim_node *node, uint8_t stage)
{
    if (stage == WATCHING) {
        moteseal_sim_listen(node, MOTESEAL_SIM_LISTENING);
    } else {
        moteseal_sim_deafen(node, MOTESEAL_SIM_OFF);
    }
    enter(node, stage, moteseal_sim_time_of(node, node->radio.until) - node->sim->now_us);
    moteseal_sim_interrupt(node, false);
    if (node->radio.wants_poll) {
        moteseal_sim_rouse(node);
    }
}

static void take_order(moteseal_sim_node *node, bool yes)
{
    const moteseal_sim *sim = node->sim;
    const moteseal_radio_order order =
        moteseal_radio_step(&node->radio, yes, moteseal_sim_tick(node));
    if (order <= MOTESEAL_RADIO_WATCH) {
        wait(node, order == MOTESEAL_RADIO_WATCH ? WATCHING : ASLEEP);
        return;
    }
    if (node->stage == ASLEEP) {
        node->tally.starts++;
    }
    moteseal_sim_interrupt(node, true);
    node->order_us = sim->now_us;
    if (order == MOTESEAL_RADIO_SNIFF) {
        moteseal_sim_listen(node, sniffing_mode(node));
        enter(node, FIRST_ASSESSMENT, assessment_us(sim));
    } else if (order == MOTESEAL_RADIO_SEND) {
        moteseal_sim_deafen(node, MOTESEAL_SIM_DRIVING);
        enter(node, LOADING, (int64_t)SPI_BYTE_US * node->frame_size);
    } else if (order == MOTESEAL_RADIO_REPEAT) {
        enter(node, SENDING, NEVER);
        moteseal_sim_transmit(node, 0);
    } else {
        node->patience_us =
            order == MOTESEAL_RADIO_EXPECT ? MOTESEAL_RADIO_PATIENCE_US : MOTESEAL_RADIO_SILENCE_US;
        moteseal_sim_listen(node, MOTESEAL_SIM_RECEIVING);
        enter(node, RECEIVING, node->patience_us);
    }
}

static void start(moteseal_sim_node *node)
{
    moteseal_radio_start(&node->radio, &node->mote, moteseal_sim_tick(node));
    enter(node, ASLEEP, 0);
}

static moteseal_status poll(moteseal_sim_node *node, uint32_t now_ms)
{
    moteseal_radio *radio = &node->radio;
    const bool was_new = radio->sending == SENDING_NEW;
    const moteseal_status status = moteseal_radio_poll(radio, &node->mote, now_ms, &node->action);
    if (!was_new && radio->sending == SENDING_NEW) {
        node->action = (moteseal_action){
            .kind = MOTESEAL_SEND, .bytes = radio->frame, .size = radio->frame_size};
    }
    return status;
}

static void after_poll(moteseal_sim_node *node)
{
    if (node->radio.wants_step && node->free_us < node->timers_us[MOTESEAL_SIM_DRIVER]) {
        moteseal_sim_set_timer(node, MOTESEAL_SIM_DRIVER, node->free_us);
    }
}

/* The receiver is off between the assessments. One timer serves for the pause and the last. */
static void pause_sniffing(moteseal_sim_node *node)
{
    const moteseal_sim *sim = node->sim;
    moteseal_sim_deafen(node, MOTESEAL_SIM_DRIVING);
    node->antenna.listens_us =
        sim->now_us + MOTESEAL_RADIO_SNIFF_US - moteseal_sim_bytes_us(sim, ASSESSMENT_BYTES);
    enter(node, LAST_ASSESSMENT, MOTESEAL_RADIO_SNIFF_US);
}

static void end_sniffing(moteseal_sim_node *node)
{
    moteseal_sim_set_mode(node, sniffing_mode(node));
    node->tally.mode_us[MOTESEAL_SIM_DRIVING] -= assessment_us(node->sim);
    node->tally.mode_us[sniffing_mode(node)] += assessment_us(node->sim);
    take_order(node, moteseal_sim_is_busy(node));
}

static void go_on_receiving(moteseal_sim_node *node)
{
    const int64_t now_us = node->sim->now_us;
    const int64_t silent_us = node->antenna.signals > 0 ? 0 : now_us - node->antenna.quiet_us;
    const int64_t left_us = node->order_us + MOTESEAL_RADIO_LONGEST_US - now_us;
    if (silent_us > 0 && node->antenna.quiet_us > node->order_us) {
        node->patience_us = MOTESEAL_RADIO_SILENCE_US;
    }
    const int64_t more_us = node->patience_us - silent_us;
    if (more_us <= 0 || left_us <= 0) {
        take_order(node, false);
    } else {
        enter(node, RECEIVING, more_us < left_us ? more_us : left_us);
    }
}

static void step(moteseal_sim_node *node)
{
    switch (node->stage) {
    case FIRST_ASSESSMENT:
        if (moteseal_sim_is_busy(node)) {
            take_order(node, true);
        } else {
            pause_sniffing(node);
        }
        break;
    case LAST_ASSESSMENT:
        end_sniffing(node);
        break;
    case RECEIVING:
        go_on_receiving(node);
        break;
    case UNLOADING:
        take_order(node, true);
        break;
    case LOADING:
        if (node->swallows) {
            take_order(node, true);
        } else {
            enter(node, SENDING, NEVER);
            moteseal_sim_count_frame(node);
            moteseal_sim_transmit(node, 0);
        }
        break;
    case AWAITING:
        if (node->antenna.source != NULL && node->antenna.source->antenna.acknowledges) {
            enter(node, HEARING_ANSWER, NEVER);
        } else {
            take_order(node, node->hears_forgeries &&
                                 moteseal_sim_destination(node) != MOTESEAL_EVERYONE);
        }
        break;
    default:
        take_order(node, false);
    }
}

static void unload(moteseal_sim_node *node)
{
    moteseal_sim_deafen(node, MOTESEAL_SIM_DRIVING);
    enter(node, UNLOADING, (int64_t)SPI_BYTE_US * node->radio.inbox_size);
}

static void sent(moteseal_sim_node *node)
{
    if (node->stage == ACKNOWLEDGING) {
        unload(node);
    } else {
        moteseal_sim_listen(node, MOTESEAL_SIM_RECEIVING);
        enter(node, AWAITING, MOTESEAL_RADIO_ANSWER_US);
    }
}

static void fill_inbox(moteseal_sim_node *node, const uint8_t *frame, uint8_t size)
{
    memcpy(node->radio.inbox, frame, size);
    node->radio.inbox_size = size;
}

static void heard(moteseal_sim_node *node, const moteseal_sim_node *sender, bool is_sound)
{
    if (node->stage == HEARING_ANSWER) {
        const bool is_sent_again = node->mote.mesh.link.attempts == 0 &&
                                   moteseal_sim_happens(node->sim, node->sim->duplicates);
        take_order(node, is_sound && moteseal_sim_answers(node, sender) && !is_sent_again);
    } else if (!is_sound || (node->stage != RECEIVING && node->stage != WATCHING)) {
        return;
    } else if (moteseal_sim_is_for(node, sender)) {
        node->tally.received++;
        fill_inbox(node, sender->frame, sender->frame_size);
        moteseal_sim_interrupt(node, true);
        if (moteseal_sim_destination(sender) == MOTESEAL_EVERYONE) {
            unload(node);
        } else {
            enter(node, ACKNOWLEDGING, NEVER);
            moteseal_sim_acknowledge(node, sender);
        }
    } else if (node->stage == RECEIVING && !sender->antenna.acknowledges) {
        take_order(node, false);
    }
}

/* As if the outsider had waited for the node to wake. */
static bool take(moteseal_sim_node *node, const uint8_t *frame, uint8_t size)
{
    if (node->radio.has_frame || node->stage > WATCHING) {
        return false;
    }
    fill_inbox(node, frame, size);
    node->radio.doing = DOING_RECEIVE;
    take_order(node, true);
    return true;
}

const moteseal_sim_driver moteseal_sim_sleeping = {start, poll,  after_poll, step,
                                                   sent,  heard, take};
