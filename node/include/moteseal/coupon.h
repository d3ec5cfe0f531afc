/* Coupons: signatures that are finished but for the message. docs/firmware/coupons.md explains
 * them. Most applications want moteseal/pool.h, which makes, keeps and spends coupons safely.
 *
 * A coupon or a nonce pair is as secret as the key, and two signatures from one give the key away.
 * So never copy one: each call here zeroes the one that it is given, even if it fails. */
#ifndef MOTESEAL_COUPON_H
#define MOTESEAL_COUPON_H

#include "moteseal/board.h"
#include "moteseal/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_NONCE_PAIR_SIZE 64
#define MOTESEAL_COUPON_SIZE 100

/* A uniform secret k, in as many bytes as the curve's keys, and directly after it the x of k G, in
 * as many as a coordinate. Both are big-endian. What follows them is ignored. */
typedef struct moteseal_nonce_pair {
    uint8_t bytes[MOTESEAL_NONCE_PAIR_SIZE];
} moteseal_nonce_pair;

/* The bytes are private, and the same on every board. */
typedef struct moteseal_coupon {
    uint8_t bytes[MOTESEAL_COUPON_SIZE];
} moteseal_coupon;

/* An unfinished coupon, as a pool holds one. The members are private. */
typedef struct moteseal_coupon_work {
    uint8_t seal[4];
    uint16_t stage;
    uint16_t progress;
    moteseal_nonce_pair pair;
    union {
        int32_t words[48];
        int16_t halves[96];
    } state;
} moteseal_coupon_work;

/* Binds a pair to a key and a scheme. It trusts that x belongs to k. Fails, leaving a zero coupon,
 * with MOTESEAL_BAD_KEY, or with MOTESEAL_BAD_INPUT if k is out of range or ECDSA's r would be 0.
 * `coupon` must not overlap an input. */
typedef moteseal_status moteseal_coupon_maker(moteseal_coupon *coupon, const uint8_t *secret,
                                              moteseal_nonce_pair *pair,
                                              const moteseal_board *board);

/* Signs under the key for which the coupon was made. Fails, writing nothing, with
 * MOTESEAL_BAD_INPUT if the coupon is spent, damaged, or of another scheme or curve. `signature`
 * may overlap the message. */
typedef moteseal_status moteseal_coupon_signer(uint8_t *signature, moteseal_coupon *coupon,
                                               const uint8_t *message, size_t size,
                                               const moteseal_board *board);

/* The same, given the SHA-256 of the message. */
typedef moteseal_status moteseal_coupon_digest_signer(uint8_t *signature, moteseal_coupon *coupon,
                                                      const uint8_t *digest,
                                                      const moteseal_board *board);

/* Declares, for example, moteseal_p256_ecdsa_coupon_make, _coupon_sign and _coupon_sign_digest. */
#define MOTESEAL_DECLARE_COUPONS(scheme)                                                           \
    MOTESEAL_MUST_USE moteseal_coupon_maker moteseal_##scheme##_coupon_make;                       \
    MOTESEAL_MUST_USE moteseal_coupon_signer moteseal_##scheme##_coupon_sign;                      \
    MOTESEAL_MUST_USE moteseal_coupon_digest_signer moteseal_##scheme##_coupon_sign_digest

MOTESEAL_DECLARE_COUPONS(p256_ecdsa);
MOTESEAL_DECLARE_COUPONS(p256_schnorr);
#ifdef MOTESEAL_INSECURE
MOTESEAL_DECLARE_COUPONS(secp160r1_ecdsa);
MOTESEAL_DECLARE_COUPONS(secp160k1_ecdsa);
MOTESEAL_DECLARE_COUPONS(secp160k1_schnorr);
MOTESEAL_DECLARE_COUPONS(tws160_ecdsa);
#endif

#undef MOTESEAL_DECLARE_COUPONS

#ifdef __cplusplus
}
#endif

#endif
