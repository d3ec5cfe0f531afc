#include "moteseal/command.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../store/map.h"
#include "alarm.h"
#include "chain.h"
#include "checks.h"
#include "delivery.h"
#include "gossip.h"
#include "ledger.h"
#include "links.h"
#include "queue.h"
#include "relay.h"
#include "revoked.h"

void moteseal_command_defaults(moteseal_command_config *config)
{
    memset(config, 0, sizeof *config);
    config->burst = 16;
    config->repeats = 2;
    config->report_after = 3;
    config->tolerated = 1;
    config->refill_ms = UINT32_C(15000);
    config->repeat_ms = UINT32_C(3000);
    config->report_ms = UINT32_C(600000);
    config->beacon_ms = UINT32_C(300000);
    config->alpha_ms = UINT32_C(20000);
    config->want_ms = 4000;
    config->ahead_s = 300;
    config->verbs = 1;
}

static bool is_usable(const moteseal_command_mode *mode, const moteseal_command_config *config)
{
    const uint32_t times =
        config->refill_ms | config->report_ms | config->beacon_ms | config->alpha_ms;
    return mode != NULL && config->node != NULL && config->table != NULL && config->queue != NULL &&
           config->queue_size > 0 && (config->cache != NULL || config->cache_size == 0) &&
           (config->suspects != NULL || config->suspects_size == 0) && config->burst > 0 &&
           config->repeats <= MOTESEAL_MOST_REPEATS && config->report_after > 0 &&
           config->repeat_ms < MOTESEAL_LONGEST_GAP_MS >> MOTESEAL_MOST_REPEATS &&
           config->refill_ms > 0 && config->want_ms > 0 && times < MOTESEAL_LONGEST_GAP_MS &&
           (mode->start == NULL || mode->start(config));
}

static void clear(void *array, size_t size)
{
    if (size > 0) {
        memset(array, 0, size);
    }
}

static void forget_keys(const moteseal_command_config *config)
{
    clear(config->cache, config->cache_size * sizeof *config->cache);
}

MOTESEAL_SMALL moteseal_status moteseal_command_begin(moteseal_commands *commands,
                                                      const moteseal_command_mode *mode,
                                                      const moteseal_command_config *config,
                                                      uint32_t now_ms, bool is_mote)
{
    memset(commands, 0, sizeof *commands);
    if (!is_usable(mode, config)) {
        return MOTESEAL_BAD_INPUT;
    }
    commands->config = config;
    commands->tokens = config->burst;
    for (size_t timer = 0; timer < MOTESEAL_TIMERS; timer++) {
        commands->timers[timer] = now_ms - MOTESEAL_LONGEST_GAP_MS;
    }
    clear(config->queue, config->queue_size * sizeof *config->queue);
    clear(config->suspects, config->suspects_size * sizeof *config->suspects);
    forget_keys(config);
    moteseal_status status =
        config->node->board == NULL ? MOTESEAL_STORAGE_FAILED : moteseal_links_load(commands);
    if (status == MOTESEAL_OK) {
        status = moteseal_ledger_load(commands);
    }
    if (status == MOTESEAL_OK) {
        commands->mode = mode;
        commands->list_at = MOTESEAL_CHAINS ? moteseal_map_list(config->node->board, is_mote) : 0;
        moteseal_list_open(commands);
    }
    return status;
}

moteseal_status moteseal_command_start(moteseal_commands *commands,
                                       const moteseal_command_mode *mode,
                                       const moteseal_command_config *config,
                                       const moteseal_command_now *now)
{
    return moteseal_command_begin(commands, mode, config, now->ms, false);
}

static moteseal_command_verdict receive_signed(moteseal_commands *self, const uint8_t *frame,
                                               size_t size, uint16_t sender,
                                               const moteseal_command_now *now)
{
    if (!moteseal_is_well_formed(self, frame, (uint8_t)size)) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    const moteseal_command_verdict verdict = moteseal_check_cheaply(self, frame, now);
    if (verdict == MOTESEAL_COMMAND_REVOKED) {
        self->wanted |= MOTESEAL_WANT_SERVE; /* whoever relayed this has missed the revocation */
    }
    return verdict == MOTESEAL_COMMAND_QUEUED
               ? moteseal_queue_offer(self, frame, (uint8_t)size, sender, now)
               : verdict;
}

moteseal_command_verdict moteseal_command_receive(moteseal_commands *commands, const uint8_t *frame,
                                                  size_t size, uint16_t sender,
                                                  const moteseal_command_now *now)
{
    const moteseal_command_mode *mode = commands->mode;
    memset(commands->work, 0, sizeof commands->work);
    if (!moteseal_command_is_running(commands)) {
        return MOTESEAL_COMMAND_STOPPED;
    }
    if (size == 0 || size > MOTESEAL_COMMAND_FRAME_MAX ||
        frame[0] >= MOTESEAL_FRAME_OTHER_PROTOCOL) {
        return MOTESEAL_COMMAND_MALFORMED;
    }
    if (frame[0] >= MOTESEAL_FRAME_NEXT_VERSION) {
        return MOTESEAL_COMMAND_TOO_NEW;
    }
    if (frame[0] == mode->command_type || frame[0] == MOTESEAL_FRAME_ADDRESSED ||
        moteseal_frame_is_revocation(frame)) {
        return receive_signed(commands, frame, size, sender, now);
    }
    if (MOTESEAL_CHAINS && (frame[0] == MOTESEAL_FRAME_CHUNK || frame[0] == MOTESEAL_FRAME_WANT)) {
        return moteseal_chain_receive(commands, frame, (uint8_t)size, now);
    }
    if (frame[0] == MOTESEAL_FRAME_BEACON) {
        return moteseal_gossip_beacon(commands, frame, size, now);
    }
    if (frame[0] == MOTESEAL_FRAME_ENDORSEMENT) {
        return moteseal_gossip_endorsement(commands, frame, size);
    }
    return mode->receive == NULL ? MOTESEAL_COMMAND_MALFORMED
                                 : mode->receive(commands, frame, size, sender, now);
}

/* The cheap checks come again, since time has passed and other frames have been accepted. */
static moteseal_command_verdict judge(const moteseal_step *step, moteseal_command_slot *slot)
{
    moteseal_commands *self = step->self;
    moteseal_command_verdict verdict = moteseal_check_cheaply(self, slot->frame, step->now);
    if (verdict != MOTESEAL_COMMAND_QUEUED) {
        return verdict;
    }
    verdict = self->mode->verify(self, slot, step->now);
    if (verdict != MOTESEAL_COMMAND_QUEUED) {
        moteseal_queue_settle(step, slot, verdict == MOTESEAL_COMMAND_ACCEPTED);
    }
    if (verdict == MOTESEAL_COMMAND_FORGED) {
        moteseal_alarm_failure(self, slot->sender);
    }
    return verdict;
}

/* It also ends any payload that is on its way, whose signer it may revoke. */
static moteseal_status take_revocation(const moteseal_step *step, const uint8_t *frame)
{
    moteseal_commands *self = step->self;
    if (moteseal_chain_is_open(self)) {
        moteseal_chain_close(self);
    }
    forget_keys(self->config);
    moteseal_ledger_adopt(self, frame);
    moteseal_list_open(self);
    if (self->list == MOTESEAL_LIST_HOMELESS) {
        step->action->verdict = MOTESEAL_COMMAND_NO_ROOM;
    }
    return moteseal_ledger_save(self);
}

static moteseal_status check_next(const moteseal_step *step)
{
    moteseal_commands *self = step->self;
    moteseal_command_action *action = step->action;
    moteseal_command_slot *slot = moteseal_queue_next(step);
    if (slot == NULL) {
        return MOTESEAL_OK;
    }
    action->verdict = judge(step, slot);
    action->kind = MOTESEAL_COMMAND_CHECKED;
    action->signer = moteseal_frame_signer(slot->frame);
    action->counter = moteseal_word_decode(&slot->frame[MOTESEAL_FRAME_COUNTER]);
    action->size = slot->size;
    memcpy(action->bytes, slot->frame, slot->size);
    if (action->verdict == MOTESEAL_COMMAND_ACCEPTED) {
        moteseal_relay_begin(self, slot);
        return moteseal_frame_is_revocation(slot->frame) ? take_revocation(step, slot->frame)
                                                         : moteseal_delivery_decide(step, slot);
    }
    if (action->verdict != MOTESEAL_COMMAND_QUEUED) {
        slot->stage = MOTESEAL_SLOT_FREE;
    }
    return MOTESEAL_OK;
}

static moteseal_status gossip(const moteseal_step *step)
{
    moteseal_command_action *action = step->action;
    action->size = moteseal_gossip_step(step);
    if (MOTESEAL_CHAINS && action->size == 0) {
        action->size = moteseal_chain_step(step);
    }
    if (action->size != 0) {
        action->kind = MOTESEAL_COMMAND_BROADCAST;
    }
    /* A payload that has just been given up is answered before another command is taken. */
    return moteseal_delivery_answer(step);
}

static bool goes_on(const moteseal_step *step, moteseal_status status)
{
    return status == MOTESEAL_OK && step->action->kind == MOTESEAL_COMMAND_IDLE;
}

static moteseal_status take_step(const moteseal_step *step)
{
    moteseal_status status = moteseal_delivery_answer(step);
    if (goes_on(step, status)) {
        status = moteseal_relay_step(step);
    }
    if (goes_on(step, status)) {
        status = gossip(step);
    }
    if (goes_on(step, status)) {
        status = moteseal_alarm_step(step);
    }
    return goes_on(step, status) ? check_next(step) : status;
}

moteseal_status moteseal_command_poll(moteseal_commands *commands, const moteseal_command_now *now,
                                      moteseal_command_action *action)
{
    const moteseal_step step = {commands, now, action};
    memset(commands->work, 0, sizeof commands->work);
    memset(action, 0, sizeof *action);
    action->wait_ms = MOTESEAL_COMMAND_NEVER;
    if (!moteseal_command_is_running(commands) || take_step(&step) != MOTESEAL_OK) {
        commands->mode = NULL;
        action->kind = MOTESEAL_COMMAND_IDLE;
        action->wait_ms = MOTESEAL_COMMAND_NEVER;
        return MOTESEAL_STORAGE_FAILED;
    }
    if (action->kind != MOTESEAL_COMMAND_IDLE) {
        action->wait_ms = 0;
    }
    return MOTESEAL_OK;
}
