#include "relay.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "attest.h"
#include "chain.h"
#include "delivery.h"
#include "gossip.h"
#include "queue.h"

/* How many calls for help one frame answers. Its `helps` stays above 0 while it is the latest. */
#define HELPS 6U

void moteseal_relay_begin(moteseal_commands *self, moteseal_command_slot *slot)
{
    for (moteseal_command_slot *other = self->config->queue; other < moteseal_queue_end(self);
         other++) {
        other->helps = 0;
    }
    slot->helps = HELPS + 1;
    slot->stage = MOTESEAL_SLOT_RELAY;
}

uint8_t moteseal_relay_lot(const moteseal_commands *self, const moteseal_command_slot *slot,
                           uint8_t draw)
{
    uint16_t lot = (uint16_t)(self->address + draw * 0x3d5bU);
    for (size_t at = 0; at < 4; at += 2) {
        lot = (uint16_t)((unsigned)(lot ^ lot >> 8 ^ moteseal_half_decode(&slot->digest[at])) *
                         0x9e37U);
    }
    return (uint8_t)(lot >> 8);
}

static uint8_t relay(const moteseal_step *step, moteseal_command_slot *slot)
{
    const moteseal_command_config *config = step->self->config;
    slot->due_ms = step->now->ms + MOTESEAL_ANSWER_GAP_MS;
    if (slot->relays < config->repeats) {
        /* Nodes that heard one frame finish verifying it together. If they cannot hear each other,
         * their relays collide, and so would repeats after equal gaps. */
        const uint32_t gap = config->repeat_ms << slot->relays;
        const uint8_t lot = moteseal_relay_lot(step->self, slot, (uint8_t)(slot->relays + 1));
        slot->due_ms = step->now->ms + gap - (gap >> 9) * lot;
    }
    if (slot->relays < UINT8_MAX) {
        slot->relays++;
    }
    slot->is_missed = false;
    slot->cursor = 0;
    slot->stage = MOTESEAL_SLOT_FOLLOW;
    memcpy(step->action->bytes, slot->frame, slot->size);
    return slot->size;
}

static bool is_due_again(const moteseal_step *step, const moteseal_command_slot *slot)
{
    if (slot->relays > step->self->config->repeats) {
        /* A time that passed weeks ago would seem to lie ahead. */
        if (!slot->is_missed || slot->due_ms - step->now->ms > MOTESEAL_ANSWER_GAP_MS) {
            return slot->is_missed;
        }
    }
    return moteseal_step_reached(step, slot->due_ms);
}

/* Gives the size of a frame to broadcast, which is in the action, or 0. */
static uint8_t next_frame(const moteseal_step *step, moteseal_command_slot *slot)
{
    moteseal_commands *self = step->self;
    uint8_t *frame = step->action->bytes;
    uint8_t size = 0;
    if (slot->stage == MOTESEAL_SLOT_ENDORSE) {
        frame[0] = MOTESEAL_FRAME_ENDORSEMENT;
        size = moteseal_attest_write(self, slot, frame, MOTESEAL_ATTEST_HINT, 0);
        return size != 0 ? size : relay(step, slot);
    }
    if (slot->stage == MOTESEAL_SLOT_FOLLOW) {
        if (self->mode->follow != NULL) {
            size = self->mode->follow(self, slot, frame);
        }
        if (size != 0) {
            return size;
        }
        slot->stage = MOTESEAL_SLOT_KEPT;
    }
    const bool due = slot->stage == MOTESEAL_SLOT_RELAY ||
                     (slot->stage == MOTESEAL_SLOT_KEPT && is_due_again(step, slot));
    return due ? relay(step, slot) : 0;
}

MOTESEAL_SMALL moteseal_status moteseal_relay_step(const moteseal_step *step)
{
    moteseal_command_action *action = step->action;
    for (moteseal_command_slot *slot = step->self->config->queue;
         slot < moteseal_queue_end(step->self); slot++) {
        if (slot->stage == MOTESEAL_SLOT_DELIVER || slot->stage == MOTESEAL_SLOT_REFUSE) {
            moteseal_delivery_step(step, slot);
        } else if (MOTESEAL_CHAINS && slot->stage == MOTESEAL_SLOT_CHUNK &&
                   moteseal_chain_advance(step, slot) != MOTESEAL_OK) {
            return MOTESEAL_STORAGE_FAILED;
        }
        if (action->kind != MOTESEAL_COMMAND_IDLE) {
            break;
        }
        action->size = next_frame(step, slot);
        if (action->size != 0) {
            action->kind = MOTESEAL_COMMAND_BROADCAST;
            break;
        }
    }
    return MOTESEAL_OK;
}
