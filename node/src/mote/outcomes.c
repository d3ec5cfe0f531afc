#include "outcomes.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "../base/secrets.h"
#include "../mesh/messages.h"
#include "../mesh/outbox.h"
#include "../mesh/timers.h"
#include "../report/batch.h"
#include "handshake.h"

#define NAME_SIZE MOTESEAL_ANSWER_OUTCOME /* a command's signer, time of issue and digest */

enum {
    TAG_AT = UP_BODY + NAME_SIZE,
    ENTRY_AT = TAG_AT + MESSAGE_TAG_SIZE,
    OUTCOME_AT = ENTRY_AT + ADDRESS_SIZE,
    RESULT_AT = OUTCOME_AT + 1,
    REPORT_AT = RESULT_AT + 1,
    ENTRY_SIZE = REPORT_AT - ENTRY_AT,
};

#define ALONE 0x80U /* beside the outcome: no relay may merge it, and any report follows */
#define REPORT_MAX 144U
#define SENDINGS_MAX 32U /* anyone may replay a recall, and a signature is costly */
#define HOLD_MS 1000U

void moteseal_outcomes_add(moteseal_mote *mote, const uint8_t *answer, bool is_due)
{
    moteseal_outcome *newest = mote->outcomes;
    memmove(newest + 1, newest, sizeof mote->outcomes - sizeof *newest);
    memcpy(newest->answer, answer, sizeof newest->answer);
    newest->sendings_left = SENDINGS_MAX;
    newest->is_due = is_due;
}

static bool may_merge(const uint8_t *message, uint8_t size)
{
    return size >= REPORT_AT && message[0] == KIND_OUTCOME && (message[OUTCOME_AT] & ALONE) == 0;
}

static void merge(moteseal_mote *mote, const uint8_t *message, uint8_t size)
{
    moteseal_mesh *mesh = &mote->mesh;
    const bool merges = mote->config->merges && may_merge(message, size);
    const uint8_t extra = (uint8_t)(size - ENTRY_AT);
    moteseal_queued *entry = NULL;
    while (merges && (entry = moteseal_outbox_next(&mesh->queue, entry)) != NULL) {
        if (entry->state <= QUEUED_HELD && may_merge(entry->message, entry->size) &&
            memcmp(&entry->message[UP_BODY], &message[UP_BODY], NAME_SIZE) == 0 &&
            entry->size + extra <= mesh->link.payload &&
            moteseal_outbox_grow(&mesh->queue, entry, extra)) {
            memcpy(&entry->message[entry->size - extra], &message[ENTRY_AT], extra);
            for (size_t i = TAG_AT; i < ENTRY_AT; i++) {
                entry->message[i] ^= message[i];
            }
            entry->message[UP_RANK] |= message[UP_RANK] & RANK_STRAYED;
            return;
        }
    }
    entry = moteseal_outbox_add(&mesh->queue, MOTESEAL_EVERYONE, message, size);
    if (entry != NULL && merges) {
        entry->state = QUEUED_HELD;
        mote->outcomes_ms = mesh->now_ms + HOLD_MS;
    }
}

void moteseal_outcomes_take(moteseal_mote *mote, const uint8_t *message, uint8_t size)
{
    if (message[0] == KIND_OUTCOME) {
        merge(mote, message, size);
        return;
    }
    for (moteseal_outcome *each = mote->outcomes; each < &mote->outcomes[MOTESEAL_OUTCOMES];
         each++) {
        if (size == 1 + NAME_SIZE && memcmp(each->answer, &message[1], NAME_SIZE) == 0) {
            each->is_due = each->sendings_left > 0;
            return;
        }
    }
}

/* One that is recalled goes alone, since another's entry may be what spoilt it. */
MOTESEAL_OWN_FRAME static moteseal_status send(moteseal_mote *mote, moteseal_outcome *outcome)
{
    const uint8_t *answer = outcome->answer;
    uint8_t message[REPORT_AT + REPORT_MAX] = {KIND_OUTCOME};
    memcpy(&message[UP_BODY], answer, NAME_SIZE);
    moteseal_half_encode(&message[ENTRY_AT], mote->mesh.address);
    message[OUTCOME_AT] = answer[MOTESEAL_ANSWER_OUTCOME];
    message[RESULT_AT] = answer[MOTESEAL_ANSWER_RESULT];
    if (outcome->sendings_left-- < SENDINGS_MAX || !answer[MOTESEAL_ANSWER_TO_GROUP]) {
        message[OUTCOME_AT] |= ALONE;
    }
    outcome->is_due = false;
    mote->mesh.wait_ms = 0;
    size_t report_size = 0;
    if (!answer[MOTESEAL_ANSWER_TO_GROUP]) {
        moteseal_batch batch = {.is_outcome = true};
        memcpy(batch.context, answer, MOTESEAL_BATCH_OUTCOME_SIZE);
        const moteseal_status status = moteseal_batch_sign(
            mote->mesh.node, &batch, &message[REPORT_AT], REPORT_MAX, &report_size);
        if (status != MOTESEAL_OK) {
            return status;
        }
        mote->work.signatures++;
        mote->work.signed_bytes = (uint16_t)(mote->work.signed_bytes + report_size);
    }
    const moteseal_tagged tagged = {KIND_OUTCOME, answer, NAME_SIZE, &message[ENTRY_AT],
                                    (uint8_t)(ENTRY_SIZE + report_size)};
    if (!moteseal_session_node_tag(mote, &message[TAG_AT], &tagged)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    merge(mote, message, (uint8_t)(REPORT_AT + report_size));
    return MOTESEAL_OK;
}

moteseal_status moteseal_outcomes_step(moteseal_mote *mote)
{
    moteseal_mesh *mesh = &mote->mesh;
    for (moteseal_queued *entry = NULL;
         (entry = moteseal_outbox_next(&mesh->queue, entry)) != NULL;) {
        if (entry->state == QUEUED_HELD && entry->message[0] == KIND_OUTCOME &&
            moteseal_mesh_due(mesh, mote->outcomes_ms)) {
            entry->state = QUEUED_READY;
            mesh->wait_ms = 0;
        }
    }
    for (moteseal_outcome *each = &mote->outcomes[MOTESEAL_OUTCOMES]; each != mote->outcomes;) {
        if ((--each)->is_due &&
            moteseal_outbox_fits(&mesh->queue, KIND_OUTCOME, REPORT_AT + REPORT_MAX)) {
            return send(mote, each);
        }
    }
    return MOTESEAL_OK;
}
