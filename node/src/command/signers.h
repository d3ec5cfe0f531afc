/* Who signed a frame, and the cache of signers' keys, most recently used first. */
#ifndef MOTESEAL_COMMAND_SIGNERS_H
#define MOTESEAL_COMMAND_SIGNERS_H

#include "../base/libc.h"
#include "mode.h"

/* A key's limits alter the network's ID in its identity, from this byte on. A cache entry must
 * cover them, or a cached key would verify a frame that claims other limits. */
#define MOTESEAL_LIMITS_AT 5U

/* Writes the frame's signer as ibs.h takes it: the identity, then R. */
void moteseal_command_signer(const moteseal_commands *self, const uint8_t *frame,
                             uint8_t signer[MOTESEAL_P256_IBS_SIGNER_SIZE]);

/* An encoded key never starts with 0, which marks an empty entry. */
static inline bool moteseal_signers_holds(const moteseal_command_key *entry, const uint8_t *signer)
{
    return entry->key[0] != 0 &&
           memcmp(entry->signer, &signer[MOTESEAL_LIMITS_AT], sizeof entry->signer) == 0;
}

/* Gives whether the key was there. */
bool moteseal_signers_recall(const moteseal_commands *self, const uint8_t *signer,
                             uint8_t key[MOTESEAL_P256_PUBLIC_SIZE]);

/* Only for a key that this node computed, and that has verified a signature. */
void moteseal_signers_keep(const moteseal_commands *self, const uint8_t *signer,
                           const uint8_t key[MOTESEAL_P256_PUBLIC_SIZE]);

#endif
