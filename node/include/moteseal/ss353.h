/* BLS and ZSS signing on the supersingular curve over GF(2^353) of Oliveira et al. It is broken,
 * and is built only with MOTESEAL_INSECURE.
 *
 * The calls are those of moteseal/bls12_381.h. A secret is any big-endian number but zero. */
#ifndef MOTESEAL_SS353_H
#define MOTESEAL_SS353_H

#include <stdbool.h>

#include "moteseal/bls.h"
#include "moteseal/board.h"
#include "moteseal/status.h"

#ifdef MOTESEAL_INSECURE

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_SS353_SECRET_SIZE 20
#define MOTESEAL_SS353_PUBLIC_SIZE 45
#define MOTESEAL_SS353_SIGNATURE_SIZE 45

MOTESEAL_MUST_USE moteseal_status moteseal_ss353_bls_sign(uint8_t *signature, const uint8_t *secret,
                                                          const uint8_t *message, size_t size,
                                                          const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_ss353_bls_sign_hashed(uint8_t *signature,
                                                                 const uint8_t *secret,
                                                                 moteseal_sha256 *hash,
                                                                 const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_ss353_bls_prove(uint8_t *proof, const uint8_t *secret,
                                                           const uint8_t *public_key,
                                                           const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_ss353_bls_fold(uint8_t *sum, const uint8_t *signature,
                                                          const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_ss353_bls_hash(uint8_t *point, const uint8_t *message,
                                                          size_t size, bool for_proof,
                                                          const moteseal_board *board);

MOTESEAL_MUST_USE moteseal_status moteseal_ss353_zss_sign(uint8_t *signature, const uint8_t *secret,
                                                          const uint8_t *message, size_t size,
                                                          const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_ss353_zss_sign_digest(uint8_t *signature,
                                                                 const uint8_t *secret,
                                                                 const uint8_t *digest,
                                                                 const moteseal_board *board);

#ifdef __cplusplus
}
#endif

#endif

#endif
