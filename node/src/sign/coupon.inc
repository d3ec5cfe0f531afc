/* What the coupons of ECDSA and Schnorr share. In both, s = factor h / R + term, where h comes from
 * the message and R is the Montgomery radix. docs/formats/storage.md has the format. */
#include "../base/seal.h"
#include "coupon_steps.h"

#define COUPON_FIELD_SIZE 32U
#define COUPON_COMMITMENT MOTESEAL_SEAL_SIZE
#define COUPON_FACTOR (COUPON_COMMITMENT + COUPON_FIELD_SIZE)
#define COUPON_TERM (COUPON_FACTOR + COUPON_FIELD_SIZE)

/* The frames of one product are much shallower than those that wipe_stack covers. */
MOTESEAL_DEFINE_WIPE_STACK(wipe_coupon_stack, MOTESEAL_SECRET_STACK(sizeof(scalar)) * 5 / 8)

/* Fills a zeroed coupon from a key and a nonce in range, and the x of the nonce's point. It may
 * overwrite all three. */
typedef bool coupon_binder(moteseal_coupon *coupon, scalar key, scalar nonce, scalar x,
                           const moteseal_board *board);

static void coupon_seal(moteseal_coupon *coupon, const scalar factor, const scalar term,
                        uint8_t scheme)
{
    scalar_encode(&coupon->bytes[COUPON_FACTOR], factor);
    scalar_encode(&coupon->bytes[COUPON_TERM], term);
    moteseal_seal(coupon, sizeof *coupon, scheme);
}

MOTESEAL_OWN_FRAME static moteseal_status
coupon_bind(moteseal_coupon *coupon, const uint8_t *secret, const moteseal_nonce_pair *pair,
            coupon_binder *bind, const moteseal_board *board)
{
    scalar key;
    scalar nonce;
    scalar x;
    memset(coupon, 0, sizeof *coupon);
    if (!scalar_decode(key, secret)) {
        return MOTESEAL_BAD_KEY;
    }
    moteseal_limbs_decode(x, SCALAR_LIMBS, &pair->bytes[SCALAR_BYTES], FIELD_BYTES);
    const bool bound = scalar_decode(nonce, pair->bytes) && bind(coupon, key, nonce, x, board);
    return bound ? MOTESEAL_OK : MOTESEAL_BAD_INPUT;
}

/* h becomes s. Fails if the coupon is not a sound one of this scheme, or if s is zero. */
static bool coupon_respond(scalar h, const moteseal_coupon *coupon, uint8_t scheme)
{
    scalar operand;
    if (!moteseal_seal_holds(coupon, sizeof *coupon, scheme)) {
        return false;
    }
    moteseal_limbs_decode(operand, SCALAR_LIMBS, &coupon->bytes[COUPON_FACTOR], SCALAR_BYTES);
    scalar_mul_over_r(h, h, operand);
    moteseal_limbs_decode(operand, SCALAR_LIMBS, &coupon->bytes[COUPON_TERM], SCALAR_BYTES);
    scalar_add(h, h, operand);
    return scalar_in_range(h);
}

static inline moteseal_status coupon_sign_message(moteseal_coupon_digest_signer *sign_digest,
                                                  uint8_t *signature, moteseal_coupon *coupon,
                                                  const uint8_t *message, size_t size,
                                                  const moteseal_board *board)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256_digest(digest, message, size, board);
    const moteseal_status status = sign_digest(signature, coupon, digest, board);
    moteseal_wipe(digest, sizeof digest);
    return status;
}
