/* Who signed a frame, and the cache of signers' keys, most recently used first. */
#ifndef MOTESEAL_COMMAND_SIGNERS_H
#define MOTESEAL_COMMAND_SIGNERS_H

#include "mode.h"

/* Writes the frame's signer as ibs.h takes it: the identity, then R. */
void moteseal_command_signer(const moteseal_commands *self, const uint8_t *frame,
                             uint8_t signer[MOTESEAL_P256_IBS_SIGNER_SIZE]);

/* Gives whether the key was there. */
bool moteseal_signers_recall(const moteseal_commands *self, const uint8_t *signer,
                             uint8_t key[MOTESEAL_P256_PUBLIC_SIZE]);

/* Only for a key that this node computed, and that has verified a signature. */
void moteseal_signers_keep(const moteseal_commands *self, const uint8_t *signer,
                           const uint8_t key[MOTESEAL_P256_PUBLIC_SIZE]);

#endif
