#include "grant.h"

#include "../base/libc.h"
#include "../base/secrets.h"
#include "../base/tags.h"
#include "../hash/cmac_stack.h"
#include "membership.h"
#include "moteseal/cmac.h"
#include "moteseal/wipe.h"

enum {
    SEALED_KEY_AT = 4, /* after the edition */
    TAG_AT = SEALED_KEY_AT + MOTESEAL_AES_SIZE,
};

enum {
    LABEL_TAG = 6,
    LABEL_PAD = 7,
    LABEL_NODE_KEY = 8,
};

static void derive(moteseal_cmac *mac, uint8_t label, const uint8_t *grant, uint8_t size)
{
    moteseal_cmac_start(mac, mac->key);
    moteseal_cmac_add(mac, &label, 1);
    moteseal_cmac_add(mac, grant, size);
    moteseal_cmac_finish(mac);
}

MOTESEAL_OWN_FRAME static bool open_grant(uint8_t *membership, const uint8_t *grant)
{
    moteseal_cmac mac;
    mac.key = &membership[MOTESEAL_MEMBERSHIP_ROOT_KEY];
    derive(&mac, LABEL_TAG, grant, TAG_AT);
    const bool is_authentic =
        moteseal_tags_match(mac.block, &grant[TAG_AT], MOTESEAL_GRANT_SIZE - TAG_AT);
    if (is_authentic) {
        memcpy(&membership[MOTESEAL_MEMBERSHIP_EDITION], grant, SEALED_KEY_AT);
        derive(&mac, LABEL_PAD, grant, SEALED_KEY_AT);
        for (uint8_t i = 0; i < MOTESEAL_AES_SIZE; i++) {
            membership[MOTESEAL_MEMBERSHIP_NETWORK_KEY + i] =
                mac.block[i] ^ grant[SEALED_KEY_AT + i];
        }
        derive(&mac, LABEL_NODE_KEY, grant, SEALED_KEY_AT);
        memcpy(&membership[MOTESEAL_MEMBERSHIP_NODE_KEY], mac.block, MOTESEAL_AES_SIZE);
    }
    moteseal_wipe(&mac, sizeof mac);
    return is_authentic;
}

bool moteseal_grant_apply(uint8_t *membership, const uint8_t *grant)
{
    if (memcmp(grant, &membership[MOTESEAL_MEMBERSHIP_EDITION], SEALED_KEY_AT) <= 0) {
        return false;
    }
    const bool is_authentic = open_grant(membership, grant);
    moteseal_cmac_wipe_stack();
    return is_authentic;
}
