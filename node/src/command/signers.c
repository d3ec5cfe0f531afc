#include "signers.h"

#include "../base/libc.h"
#include "links.h"
#include "terms.h"

void moteseal_command_signer(const moteseal_commands *self, const uint8_t *frame,
                             uint8_t signer[MOTESEAL_P256_IBS_SIGNER_SIZE])
{
    memset(signer, 0, MOTESEAL_P256_IBS_SIGNER_SIZE);
    moteseal_links_network(self, signer);
    if (frame[0] == MOTESEAL_FRAME_ADDRESSED) {
        const uint8_t *terms = moteseal_frame_body(self, frame);
        signer[MOTESEAL_LIMITS_AT] ^= terms[MOTESEAL_TERMS_FLAGS] & MOTESEAL_TERMS_CLUSTER_SCOPE;
        for (size_t at = MOTESEAL_TERMS_RIGHTS; at < MOTESEAL_TERMS_SIZE; at++) {
            signer[MOTESEAL_LIMITS_AT + at] ^= (uint8_t)~terms[at];
        }
    }
    memcpy(&signer[MOTESEAL_NETWORK_ID_SIZE], &frame[MOTESEAL_FRAME_SIGNER],
           MOTESEAL_IBS_IDENTITY_SIZE - MOTESEAL_NETWORK_ID_SIZE);
    memcpy(&signer[MOTESEAL_IBS_IDENTITY_SIZE], &frame[MOTESEAL_FRAME_POINT],
           self->mode->point_size);
}

bool moteseal_signers_recall(const moteseal_commands *self, const uint8_t *signer,
                             uint8_t key[MOTESEAL_P256_PUBLIC_SIZE])
{
    const moteseal_command_key *entry = self->config->cache;
    for (uint8_t left = self->config->cache_size; left > 0; left--, entry++) {
        if (moteseal_signers_holds(entry, signer)) {
            memcpy(key, entry->key, sizeof entry->key);
            return true;
        }
    }
    return false;
}

void moteseal_signers_keep(const moteseal_commands *self, const uint8_t *signer,
                           const uint8_t key[MOTESEAL_P256_PUBLIC_SIZE])
{
    moteseal_command_key *cache = self->config->cache;
    if (self->config->cache_size == 0) {
        return;
    }
    size_t newer = 0;
    while (newer + 1 < self->config->cache_size && !moteseal_signers_holds(&cache[newer], signer)) {
        newer++;
    }
    memmove(&cache[1], cache, newer * sizeof *cache);
    memcpy(cache->signer, &signer[MOTESEAL_LIMITS_AT], sizeof cache->signer);
    memcpy(cache->key, key, sizeof cache->key);
}
