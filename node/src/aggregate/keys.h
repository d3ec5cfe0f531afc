/* A member's keys, and what is made with them. */
#ifndef MOTESEAL_AGGREGATE_KEYS_H
#define MOTESEAL_AGGREGATE_KEYS_H

#include <stdbool.h>

#include "wire.h"

enum {
    STAGE_NO_EPOCH = 0,
    STAGE_OFFERED = 1,
    STAGE_ASSIGNED = 2
};

typedef enum key_label {
    LABEL_OFFER,
    LABEL_EPOCH,
    LABEL_ORDER,
    LABEL_LINK,
    LABEL_ROUND,
    LABEL_PAPER,
    LABEL_STATUS,
} key_label;

void moteseal_aggregate_derive(uint8_t *out, uint8_t size, const moteseal_hmac_key *key,
                               key_label label, const uint8_t *context, size_t context_size);

/* Whether the member is assigned for that round. Fails as moteseal_aggregate_seal does. */
MOTESEAL_MUST_USE moteseal_status
moteseal_aggregate_check_round(const moteseal_aggregate_member *member, uint32_t round);

/* Succeeds at most once for each round of an epoch. Fails as moteseal_aggregate_seal does. */
MOTESEAL_MUST_USE moteseal_status moteseal_aggregate_spend_round(moteseal_aggregate_member *member,
                                                                 uint32_t round);

/* `size` counts the packet's bytes before the check. */
void moteseal_aggregate_link_check(uint8_t check[LINK_CHECK_SIZE],
                                   const moteseal_aggregate_member *member, const uint8_t *packet,
                                   size_t size);

/* Big-endian, modulo 2^(8 * size). */
void moteseal_aggregate_add_numbers(uint8_t *sum, const uint8_t *addend, size_t size);

/* Each public call that handles secrets ends with this. */
void moteseal_aggregate_wipe_stack(void);

#endif
