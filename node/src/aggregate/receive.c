/* Sorts the frames that arrive, and obeys the station's orders. */
#include "../base/libc.h"
#include "../base/secrets.h"
#include "../base/tags.h"
#include "head.h"
#include "keys.h"
#include "moteseal/wipe.h"
#include "slot.h"

static bool is_sound_assignment(const uint8_t *body, size_t size)
{
    if (size <= ASSIGNED_CHANNELS) {
        return false;
    }
    const uint8_t slots = body[ASSIGNED_SLOTS];
    const uint8_t slot_size = body[ASSIGNED_SLOT_SIZE];
    const size_t channels = body[ASSIGNED_CHANNEL_COUNT];
    return channels <= MOTESEAL_AGGREGATE_CHANNELS_MAX &&
           size == ASSIGNED_CHANNELS + channels * CHANNEL_SIZE && body[ASSIGNED_SLOT] < slots &&
           slots <= MOTESEAL_AGGREGATE_SLOTS_MAX && slot_size <= MOTESEAL_AGGREGATE_SLOT_SIZE_MAX &&
           aggregate_size(body, slots) <= MOTESEAL_AGGREGATE_FRAME_MAX &&
           moteseal_slot_holds_channels(body);
}

static void assign(moteseal_aggregate_member *member, const uint8_t *order, size_t body_size)
{
    const uint8_t *body = &order[ORDER_BODY];
    uint8_t *link_key = &member->assignment[ASSIGNED_LINK_KEY];
    memcpy(member->assignment, body, body_size);
    moteseal_aggregate_derive(link_key, KEY_SIZE, &member->key, LABEL_LINK, &order[ORDER_SERIAL],
                              SERIAL_SIZE);
    for (size_t i = 0; i < KEY_SIZE; i++) {
        link_key[i] ^= body[ASSIGNED_LINK_KEY + i];
    }
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256 hash;
    moteseal_sha256_start(&hash);
    moteseal_sha256_add(&hash, &body[ASSIGNED_SLOTS], body_size - ASSIGNED_SLOTS);
    moteseal_sha256_finish(&hash, digest);
    memcpy(member->layout, digest, sizeof member->layout);
    member->stage = STAGE_ASSIGNED;
}

/* For an order that is authentic and new. */
static moteseal_aggregate_verdict obey(moteseal_aggregate_member *member,
                                       moteseal_aggregate_head *head, const uint8_t *order,
                                       size_t body_size)
{
    const uint8_t *body = &order[ORDER_BODY];
    if (order[0] == KIND_ASSIGNMENT && is_sound_assignment(body, body_size)) {
        assign(member, order, body_size);
        return MOTESEAL_AGGREGATE_ASSIGNED;
    }
    if (order[0] == KIND_APPOINTMENT && body_size == ADDRESS_SIZE) {
        memcpy(&member->assignment[ASSIGNED_HEAD], body, ADDRESS_SIZE);
        return MOTESEAL_AGGREGATE_ASSIGNED;
    }
    if (order[0] == KIND_RENEWAL && body_size == 0) {
        moteseal_wipe(member, sizeof *member);
        return MOTESEAL_AGGREGATE_RENEW;
    }
    if (order[0] == KIND_INQUIRY && body_size == ROUND_SIZE) {
        if (head == NULL) {
            return MOTESEAL_AGGREGATE_IGNORED;
        }
        head->asked_round = moteseal_word_decode(body);
        head->next_asked = 0;
        return MOTESEAL_AGGREGATE_ASKED;
    }
    return MOTESEAL_AGGREGATE_MALFORMED;
}

static moteseal_aggregate_verdict take_order(moteseal_aggregate_member *member,
                                             moteseal_aggregate_head *head, const uint8_t *order,
                                             size_t size)
{
    if (size < ORDER_BODY + TAG_SIZE) {
        return MOTESEAL_AGGREGATE_MALFORMED;
    }
    if (member->stage == STAGE_NO_EPOCH) {
        return MOTESEAL_AGGREGATE_IGNORED;
    }
    if (memcmp(&order[ORDER_ADDRESS], member->address, ADDRESS_SIZE) != 0) {
        return MOTESEAL_AGGREGATE_RELAY_DOWN;
    }
    const size_t tagged = size - TAG_SIZE;
    uint8_t tag[TAG_SIZE];
    moteseal_aggregate_derive(tag, sizeof tag, &member->key, LABEL_ORDER, order, tagged);
    if (!moteseal_tags_match(tag, &order[tagged], sizeof tag)) {
        return MOTESEAL_AGGREGATE_FORGED;
    }
    const uint32_t serial = moteseal_word_decode(&order[ORDER_SERIAL]);
    if (serial <= member->serial) {
        return MOTESEAL_AGGREGATE_REPLAYED;
    }
    /* An order that overtook the assignment must not shut it out. */
    if (member->stage != STAGE_ASSIGNED && order[0] != KIND_ASSIGNMENT &&
        order[0] != KIND_RENEWAL) {
        return MOTESEAL_AGGREGATE_IGNORED;
    }
    member->serial = serial;
    return obey(member, head, order, tagged - ORDER_BODY);
}

MOTESEAL_OWN_FRAME static moteseal_aggregate_verdict sort(moteseal_aggregate_member *member,
                                                          moteseal_aggregate_head *head,
                                                          const uint8_t *frame, size_t size,
                                                          uint32_t round)
{
    switch (frame[0]) {
    case KIND_ASSIGNMENT:
    case KIND_APPOINTMENT:
    case KIND_RENEWAL:
    case KIND_INQUIRY:
        return take_order(member, head, frame, size);
    case KIND_PACKET:
        if (head == NULL || member->stage != STAGE_ASSIGNED) {
            return MOTESEAL_AGGREGATE_IGNORED;
        }
        return moteseal_head_keep(head, member, frame, size, round);
    case KIND_OFFER:
    case KIND_AGGREGATE:
    case KIND_SINGLE:
    case KIND_STATUS:
        return MOTESEAL_AGGREGATE_RELAY_UP;
    default:
        return MOTESEAL_AGGREGATE_OWNS(frame[0]) && frame[0] >= KIND_NEXT_VERSION
                   ? MOTESEAL_AGGREGATE_TOO_NEW
                   : MOTESEAL_AGGREGATE_MALFORMED;
    }
}

moteseal_aggregate_verdict moteseal_aggregate_receive(moteseal_aggregate_member *member,
                                                      moteseal_aggregate_head *head,
                                                      const uint8_t *frame, size_t size,
                                                      uint32_t round)
{
    if (size == 0 || size > MOTESEAL_AGGREGATE_FRAME_MAX) {
        return MOTESEAL_AGGREGATE_MALFORMED;
    }
    const moteseal_aggregate_verdict verdict = sort(member, head, frame, size, round);
    moteseal_aggregate_wipe_stack();
    return verdict;
}

moteseal_status moteseal_aggregate_head_address(const moteseal_aggregate_member *member,
                                                uint16_t *address)
{
    if (member->stage != STAGE_ASSIGNED) {
        return MOTESEAL_NOT_PROVISIONED;
    }
    *address = moteseal_half_decode(&member->assignment[ASSIGNED_HEAD]);
    return MOTESEAL_OK;
}
