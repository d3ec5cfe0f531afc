#include "keys.h"

#include "../base/libc.h"
#include "../base/rom.h"
#include "../base/wipe_stack.h"
#include "moteseal/kdf.h"

typedef struct label_text {
    uint8_t size;
    uint8_t text[6];
} label_text;

static const label_text labels[] MOTESEAL_ROM = {
    [LABEL_OFFER] = {5, "offer"},   [LABEL_EPOCH] = {5, "epoch"}, [LABEL_ORDER] = {5, "order"},
    [LABEL_LINK] = {4, "link"},     [LABEL_ROUND] = {5, "round"}, [LABEL_PAPER] = {5, "paper"},
    [LABEL_STATUS] = {6, "status"},
};

void moteseal_aggregate_derive(uint8_t *out, uint8_t size, const moteseal_hmac_key *key,
                               key_label label, const uint8_t *context, size_t context_size)
{
    label_text name;
    moteseal_rom_read(&name, &labels[label], sizeof name);
    moteseal_kdf(out, size, key, name.text, name.size, context, context_size);
}

moteseal_status moteseal_aggregate_check_round(const moteseal_aggregate_member *member,
                                               uint32_t round)
{
    if (member->stage != STAGE_ASSIGNED) {
        return MOTESEAL_NOT_PROVISIONED;
    }
    if (round > moteseal_word_decode(&member->assignment[ASSIGNED_LAST_ROUND])) {
        return MOTESEAL_COUNTER_EXHAUSTED;
    }
    if (round < moteseal_word_decode(&member->assignment[ASSIGNED_FIRST_ROUND])) {
        return MOTESEAL_BAD_INPUT;
    }
    return MOTESEAL_OK;
}

moteseal_status moteseal_aggregate_spend_round(moteseal_aggregate_member *member, uint32_t round)
{
    const moteseal_status status = moteseal_aggregate_check_round(member, round);
    if (status != MOTESEAL_OK) {
        return status;
    }
    if (round <= member->sealed_round) {
        return MOTESEAL_BAD_INPUT;
    }
    member->sealed_round = round;
    return MOTESEAL_OK;
}

/* One block, where HMAC takes two. Truncation leaves nothing to extend. */
MOTESEAL_OWN_FRAME void moteseal_aggregate_link_check(uint8_t check[LINK_CHECK_SIZE],
                                                      const moteseal_aggregate_member *member,
                                                      const uint8_t *packet, size_t size)
{
    moteseal_sha256 hash;
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256_start(&hash);
    moteseal_sha256_add(&hash, &member->assignment[ASSIGNED_LINK_KEY], KEY_SIZE);
    moteseal_sha256_add(&hash, packet, size);
    moteseal_sha256_finish(&hash, digest);
    memcpy(check, digest, LINK_CHECK_SIZE);
}

void moteseal_aggregate_add_numbers(uint8_t *sum, const uint8_t *addend, size_t size)
{
    unsigned carry = 0;
    while (size-- > 0) {
        carry += (unsigned)sum[size] + addend[size];
        sum[size] = (uint8_t)carry;
        carry >>= 8;
    }
}

MOTESEAL_DEFINE_WIPE_STACK(wipe_stack, MOTESEAL_SECRET_STACK(32))

void moteseal_aggregate_wipe_stack(void)
{
    wipe_stack();
}
