/* ECDSA and Schnorr on NIST P-256 with SHA-256.
 *
 * Every board uses the same bytes: a secret is a big-endian number from 1 to n - 1, a public key
 * is 0x04, x, y (SEC 1, uncompressed), and an ECDSA signature is r then s, big-endian. Secrets
 * decide no branch. `board` supplies the yield hook and may be null. */
#ifndef MOTESEAL_P256_H
#define MOTESEAL_P256_H

#include "moteseal/board.h"
#include "moteseal/sha256.h"
#include "moteseal/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_P256_SECRET_SIZE 32
#define MOTESEAL_P256_PUBLIC_SIZE 65
#define MOTESEAL_P256_SIGNATURE_SIZE 64
#define MOTESEAL_P256_SCHNORR_SIZE 48

/* Fails with MOTESEAL_BAD_KEY. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_public_key(uint8_t *public_key,
                                                           const uint8_t *secret,
                                                           const moteseal_board *board);

/* Deterministic (RFC 6979), so it needs no entropy. Fails with MOTESEAL_BAD_KEY.
 * `signature` may overlap the message. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_ecdsa_sign(uint8_t *signature,
                                                           const uint8_t *secret,
                                                           const uint8_t *message, size_t size,
                                                           const moteseal_board *board);

/* Fails with MOTESEAL_BAD_KEY or MOTESEAL_NOT_AUTHENTIC. Both s and n - s are accepted. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_ecdsa_verify(const uint8_t *signature,
                                                             const uint8_t *public_key,
                                                             const uint8_t *message, size_t size,
                                                             const moteseal_board *board);

/* The same two, given the SHA-256 of a message that is not in memory all at once. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_ecdsa_sign_digest(uint8_t *signature,
                                                                  const uint8_t *secret,
                                                                  const uint8_t *digest,
                                                                  const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_p256_ecdsa_verify_digest(const uint8_t *signature,
                                                                    const uint8_t *public_key,
                                                                    const uint8_t *digest,
                                                                    const moteseal_board *board);

/* The same four for Schnorr (docs/formats/signatures.md). A signature is a 16-byte challenge, then
 * s. It is deterministic too, and nobody without the key can turn it into another. */
MOTESEAL_MUST_USE moteseal_status moteseal_p256_schnorr_sign(uint8_t *signature,
                                                             const uint8_t *secret,
                                                             const uint8_t *message, size_t size,
                                                             const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_p256_schnorr_verify(const uint8_t *signature,
                                                               const uint8_t *public_key,
                                                               const uint8_t *message, size_t size,
                                                               const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_p256_schnorr_sign_digest(uint8_t *signature,
                                                                    const uint8_t *secret,
                                                                    const uint8_t *digest,
                                                                    const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_p256_schnorr_verify_digest(const uint8_t *signature,
                                                                      const uint8_t *public_key,
                                                                      const uint8_t *digest,
                                                                      const moteseal_board *board);

#ifdef __cplusplus
}
#endif

#endif
