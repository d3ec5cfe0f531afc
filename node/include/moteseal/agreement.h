/* Diffie-Hellman with a peer whose key is known at provisioning, so that both of the
 * multiplications use a comb. The secret decides no branch. */
#ifndef MOTESEAL_AGREEMENT_H
#define MOTESEAL_AGREEMENT_H

#include "moteseal/p256.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_P256_COORDINATE_SIZE 32

/* `state` is the x of secret * G, for the peer. `shared` is the x of secret * the peer's key, and
 * is secret. `table` is in flash on AVR, and comes from moteseal_p256_make_table for the peer's
 * key, with 4 or 6 teeth and 1 block, or 7 teeth and 2 blocks. Its header is checked, but its rows
 * are trusted. Fails, writing nothing, with MOTESEAL_BAD_KEY for the secret or the table, or with
 * MOTESEAL_UNKNOWN_VERSION. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_agree(uint8_t *state, uint8_t *shared,
                                                      const uint8_t *secret, const uint8_t *table,
                                                      const moteseal_board *board);

#ifdef __cplusplus
}
#endif

#endif
