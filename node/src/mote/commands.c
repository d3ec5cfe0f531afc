/* The service that carries moteseal/command.h over the link, with the late end of the time. */
#include "../base/half.h"
#include "../base/libc.h"
#include "../base/secrets.h"
#include "../command/chain.h"
#include "../mesh/messages.h"
#include "../mesh/outbox.h"
#include "../mesh/timers.h"
#include "outcomes.h"
#include "parts.h"

#define REPLY_MS 500U
#define LONGEST_WAIT_MS (UINT32_C(1) << 30)

static void read_time(const moteseal_mote *mote, moteseal_command_now *now)
{
    uint32_t earliest = 0;
    now->ms = mote->mesh.now_ms;
    now->energy = mote->mesh.energy;
    (void)moteseal_mote_time(mote, now->ms, &earliest, &now->clock);
}

static void count_work(moteseal_mote *mote)
{
    for (size_t kind = 0; kind < MOTESEAL_WORK_KINDS; kind++) {
        mote->work.commands[kind] += mote->commands->work[kind];
    }
}

static void take(moteseal_mote *mote, const uint8_t *frame, uint8_t size, uint16_t sender)
{
    if (frame[0] > KIND_FIRST_UP) {
        moteseal_outcomes_take(mote, frame, size);
        return;
    }
    moteseal_command_now now;
    read_time(mote, &now);
    if (frame[0] != KIND_BEACON) {
        (void)moteseal_command_receive(mote->commands, frame, size, sender, &now);
        count_work(mote);
    } else if (size >= BEACON_SUMMARY + MOTESEAL_COMMAND_SUMMARY_SIZE) {
        moteseal_command_compare(mote->commands, &frame[BEACON_SUMMARY]);
    }
    /* All neighbours hear a request together, and their replies would collide. */
    if (frame[0] == MOTESEAL_FRAME_BEACON || frame[0] == MOTESEAL_FRAME_WANT) {
        now.ms = moteseal_mesh_after_hops(&mote->mesh, REPLY_MS);
    }
    if (moteseal_is_before(now.ms, mote->commands_ms)) {
        mote->commands_ms = now.ms;
    }
}

MOTESEAL_OWN_FRAME static void tell_station(moteseal_mote *mote, const uint8_t *frame, uint8_t size)
{
    uint8_t notice[UP_BODY + MOTESEAL_COMMAND_FRAME_MAX] = {KIND_NOTICE};
    memcpy(&notice[UP_BODY], frame, size);
    (void)moteseal_outbox_add(&mote->mesh.queue, MOTESEAL_EVERYONE, notice, UP_BODY + (size_t)size);
}

/* The gateway has every chunk. Neighbours have only a list's, and are asked every second time. */
static void send_frame(moteseal_mote *mote, uint8_t *frame, uint8_t size)
{
    const size_t fields_at = UP_BODY + ADDRESS_SIZE;
    if (MOTESEAL_CHAINS && frame[0] == MOTESEAL_FRAME_WANT &&
        (frame[MOTESEAL_CHUNK_INDEX] != MOTESEAL_WANT_IS_FOR_LIST ||
         mote->commands->chain.wants % 2 != 0)) {
        memmove(&frame[fields_at], &frame[MOTESEAL_CHUNK_DATA], MOTESEAL_SHORT_DIGEST_SIZE);
        frame[0] = KIND_WANT;
        frame[UP_RANK] = 0;
        moteseal_half_encode(&frame[UP_BODY], mote->mesh.address);
        size = fields_at + MOTESEAL_SHORT_DIGEST_SIZE;
    }
    (void)moteseal_outbox_add(&mote->mesh.queue, MOTESEAL_EVERYONE, frame, size);
}

static moteseal_status step(moteseal_mote *mote, moteseal_action *action)
{
    moteseal_mesh *mesh = &mote->mesh;
    moteseal_status status = moteseal_outcomes_step(mote);
    if (status != MOTESEAL_OK || mesh->wait_ms == 0) {
        return status;
    }
    if (!moteseal_mesh_due(mesh, mote->commands_ms)) {
        return MOTESEAL_OK;
    }
    /* A relay would be lost in a full queue, so it waits for the frame that is leaving. */
    if (moteseal_outbox_find(&mesh->queue, QUEUED_SENDING) != NULL &&
        !moteseal_outbox_fits(&mesh->queue, 0, MOTESEAL_COMMAND_FRAME_MAX)) {
        return MOTESEAL_OK;
    }
    moteseal_command_action *next = &mote->out.command;
    moteseal_command_now now;
    read_time(mote, &now);
    mote->commands->chain.slowness = mesh->slowness;
    status = moteseal_command_poll(mote->commands, &now, next);
    count_work(mote);
    if (next->wait_ms < mesh->wait_ms) {
        mesh->wait_ms = next->wait_ms;
    }
    mote->commands_ms =
        now.ms + (next->wait_ms < LONGEST_WAIT_MS ? next->wait_ms : LONGEST_WAIT_MS);
    if (next->kind == MOTESEAL_COMMAND_IDLE) {
        moteseal_command_summarize(mote->commands, &now, mesh->summary);
    } else if (next->kind == MOTESEAL_COMMAND_BROADCAST) {
        send_frame(mote, next->bytes, next->size);
    } else if (next->kind == MOTESEAL_COMMAND_ANSWER) {
        moteseal_outcomes_add(mote, next->bytes, true);
    } else if (next->kind == MOTESEAL_COMMAND_REPORT) {
        tell_station(mote, next->bytes, next->size);
    } else if (next->kind == MOTESEAL_COMMAND_DELIVER || next->kind == MOTESEAL_COMMAND_PIECE) {
        action->kind = next->kind == MOTESEAL_COMMAND_PIECE ? MOTESEAL_OBEY_PIECE : MOTESEAL_OBEY;
        action->bytes = next->bytes;
        action->size = next->size;
        action->signer = next->signer;
        action->counter = next->counter;
        action->offset = next->offset;
        action->verb = next->verb;
        action->is_last = next->is_last;
    }
    return status;
}

void moteseal_mote_set_result(moteseal_mote *mote, uint8_t result)
{
    if (mote->commands != NULL) {
        moteseal_command_set_result(mote->commands, result);
    }
}

moteseal_status moteseal_mote_add_commands(moteseal_mote *mote, moteseal_commands *commands,
                                           const moteseal_command_mode *mode,
                                           const moteseal_command_config *config)
{
    static const struct moteseal_service service = {.step = step, .take = take};
    const uint32_t now_ms = mote->mesh.now_ms;
    const moteseal_status status = moteseal_command_begin(commands, mode, config, now_ms, true);
    if (status == MOTESEAL_OK) {
        mote->commands = commands;
        mote->commands_ms = now_ms;
        mote->services[SERVICE_COMMANDS] = &service;
        const uint8_t *last = moteseal_command_last_answer(commands);
        if (last != NULL) {
            moteseal_outcomes_add(mote, last, false);
        }
    }
    return status;
}
