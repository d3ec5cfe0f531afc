/* A head keeps its members' packets, combines them, and gives them up when asked. */
#include "head.h"

#include "../base/libc.h"
#include "../base/tags.h"
#include "keys.h"

/* For one slot in one round, so that junk in one slot cannot fill the memory. */
#define RIVALS_MAX 2

/* Rounds start at 1, so a free place is older than any packet. */
static uint32_t round_of(const moteseal_aggregate_kept *kept)
{
    return moteseal_word_decode(&kept->packet[PACKET_ROUND]);
}

void moteseal_aggregate_head_start(moteseal_aggregate_head *head, moteseal_aggregate_kept *kept,
                                   uint16_t capacity)
{
    *head = (moteseal_aggregate_head){.kept = kept, .capacity = capacity, .next_asked = capacity};
    for (size_t i = 0; i < capacity; i++) {
        memset(&kept[i], 0, sizeof *kept);
    }
}

/* The places stay in the order of arrival. */
static moteseal_aggregate_verdict store(moteseal_aggregate_head *head, const uint8_t *packet,
                                        size_t size)
{
    uint32_t oldest_round = moteseal_word_decode(&packet[PACKET_ROUND]);
    size_t oldest = head->capacity;
    uint8_t rivals = 0;
    for (size_t i = 0; i < head->capacity; i++) {
        const moteseal_aggregate_kept *kept = &head->kept[i];
        if (kept->size == size && memcmp(kept->packet, packet, size) == 0) {
            return MOTESEAL_AGGREGATE_REPLAYED;
        }
        if (memcmp(kept->packet, packet, PACKET_TICKET) == 0) {
            rivals++;
        }
        if (round_of(kept) < oldest_round) {
            oldest_round = round_of(kept);
            oldest = i;
        }
    }
    if (oldest == head->capacity || rivals >= RIVALS_MAX) {
        return MOTESEAL_AGGREGATE_IGNORED;
    }
    moteseal_aggregate_kept *last = &head->kept[head->capacity - 1];
    memmove(&head->kept[oldest], &head->kept[oldest + 1],
            (head->capacity - 1U - oldest) * sizeof *last);
    last->size = (uint8_t)size;
    memcpy(last->packet, packet, size);
    if (oldest < head->next_asked && head->next_asked < head->capacity) {
        head->next_asked--;
    }
    return MOTESEAL_AGGREGATE_KEPT;
}

moteseal_aggregate_verdict moteseal_head_keep(moteseal_aggregate_head *head,
                                              const moteseal_aggregate_member *member,
                                              const uint8_t *packet, size_t size, uint32_t round)
{
    const uint8_t *assignment = member->assignment;
    if (size <= PACKET_OVERHEAD) {
        return MOTESEAL_AGGREGATE_MALFORMED;
    }
    const uint32_t sealed = moteseal_word_decode(&packet[PACKET_ROUND]);
    if (memcmp(&packet[PACKET_CLUSTER], &assignment[ASSIGNED_CLUSTER], CLUSTER_SIZE) != 0 ||
        sealed == 0 || sealed - 1 > round) {
        return MOTESEAL_AGGREGATE_IGNORED;
    }
    if (size - PACKET_OVERHEAD != assignment[ASSIGNED_SLOT_SIZE] ||
        packet[PACKET_SLOT] >= assignment[ASSIGNED_SLOTS]) {
        return MOTESEAL_AGGREGATE_MALFORMED;
    }
    uint8_t check[LINK_CHECK_SIZE];
    moteseal_aggregate_link_check(check, member, packet, size - sizeof check);
    if (!moteseal_tags_match(check, &packet[size - sizeof check], sizeof check)) {
        return MOTESEAL_AGGREGATE_FORGED;
    }
    return store(head, packet, size);
}

moteseal_status moteseal_aggregate_add(const moteseal_aggregate_member *member, uint8_t *aggregate,
                                       uint8_t *size, const uint8_t *packet, size_t packet_size)
{
    const uint8_t *assignment = member->assignment;
    const uint8_t slot_size = assignment[ASSIGNED_SLOT_SIZE];
    if (packet_size != (size_t)PACKET_OVERHEAD + slot_size || packet[0] != KIND_PACKET ||
        packet[PACKET_SLOT] >= assignment[ASSIGNED_SLOTS] ||
        memcmp(&packet[PACKET_CLUSTER], &aggregate[AGGREGATE_CLUSTER], CLUSTER_SIZE + ROUND_SIZE) !=
            0) {
        return MOTESEAL_BAD_INPUT;
    }
    const uint8_t slot = packet[PACKET_SLOT];
    uint8_t *contributors = &aggregate[aggregate_size(assignment, 0) - 1 - slot / 8];
    const uint8_t bit = (uint8_t)(1U << slot % 8);
    bool in_order = *contributors < bit;
    for (const uint8_t *higher = &aggregate[AGGREGATE_BITMAP]; higher < contributors; higher++) {
        in_order = in_order && *higher == 0;
    }
    if (!in_order) {
        return MOTESEAL_BAD_INPUT;
    }
    *contributors |= bit;
    memcpy(&aggregate[*size], &packet[PACKET_TICKET], 1U + slot_size);
    *size = (uint8_t)(*size + 1U + slot_size);
    const uint8_t *tag = &packet[PACKET_CIPHERTEXT + slot_size];
    for (size_t i = 0; i < TAG_SIZE; i++) {
        aggregate[AGGREGATE_TAG + i] ^= tag[i];
    }
    return MOTESEAL_OK;
}

uint8_t moteseal_aggregate_combine(const moteseal_aggregate_member *member,
                                   const moteseal_aggregate_head *head, uint8_t *frame,
                                   uint32_t round)
{
    const uint8_t *assignment = member->assignment;
    if (member->stage != STAGE_ASSIGNED) {
        return 0;
    }
    const uint8_t empty_size = (uint8_t)aggregate_size(assignment, 0);
    uint8_t size = empty_size;
    memset(frame, 0, size);
    frame[0] = KIND_AGGREGATE;
    memcpy(&frame[AGGREGATE_CLUSTER], &assignment[ASSIGNED_CLUSTER], CLUSTER_SIZE);
    moteseal_word_encode(&frame[AGGREGATE_ROUND], round);

    for (uint8_t slot = 0; slot < assignment[ASSIGNED_SLOTS]; slot++) {
        for (size_t i = 0; i < head->capacity; i++) {
            const moteseal_aggregate_kept *kept = &head->kept[i];
            if (kept->packet[PACKET_SLOT] == slot &&
                moteseal_aggregate_add(member, frame, &size, kept->packet, kept->size) ==
                    MOTESEAL_OK) {
                break;
            }
        }
    }
    return size == empty_size ? 0 : size;
}

uint8_t moteseal_aggregate_next_single(moteseal_aggregate_head *head, uint8_t *frame)
{
    while (head->next_asked < head->capacity) {
        const moteseal_aggregate_kept *kept = &head->kept[head->next_asked++];
        if (kept->size != 0 && round_of(kept) == head->asked_round) {
            const uint8_t size = (uint8_t)(kept->size - LINK_CHECK_SIZE);
            memcpy(frame, kept->packet, size);
            frame[0] = KIND_SINGLE;
            return size;
        }
    }
    return 0;
}
