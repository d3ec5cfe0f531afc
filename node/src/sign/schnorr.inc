/* Schnorr signatures with a short challenge. docs/formats/signatures.md specifies them. */
#include "../base/yield.h"
#include "../hash/sha256_yielding.h"

#define CHALLENGE_BYTES (SCALAR_BYTES / 2)

typedef enum schnorr_tag {
    SCHNORR_NONCE = 1,
    SCHNORR_CHALLENGE = 2,
} schnorr_tag;

static const uint8_t schnorr_domain[] MOTESEAL_ROM = {'m', 'o', 't', 'e', 's', 'e', 'a', 'l',
                                                      '-', 's', 'c', 'h', 'n', 'o', 'r', 'r'};

MOTESEAL_OWN_FRAME static void schnorr_hash_start(moteseal_sha256 *hash, schnorr_tag tag)
{
    uint8_t prefix[sizeof schnorr_domain + 1];
    moteseal_rom_read(prefix, schnorr_domain, sizeof schnorr_domain);
    prefix[sizeof schnorr_domain] = (uint8_t)tag;
    moteseal_sha256_start(hash);
    moteseal_sha256_add(hash, prefix, sizeof prefix);
}

/* The commitment comes before the digest, as a short challenge needs. e may alias it. */
MOTESEAL_OWN_FRAME static void schnorr_challenge(scalar e, const scalar commitment,
                                                 const uint8_t *digest, const moteseal_board *board)
{
    moteseal_sha256 hash;
    uint8_t bytes[MOTESEAL_SHA256_SIZE];
    schnorr_hash_start(&hash, SCHNORR_CHALLENGE);
    moteseal_limbs_encode(bytes, FIELD_BYTES, commitment);
    moteseal_sha256_add(&hash, bytes, FIELD_BYTES);
    moteseal_sha256_add_yielding(&hash, digest, MOTESEAL_SHA256_SIZE, board);
    moteseal_sha256_finish(&hash, bytes);
    moteseal_limbs_decode(e, SCALAR_LIMBS, bytes, CHALLENGE_BYTES);
    moteseal_yield(board);
}

/* Fails if the candidate is out of range, which says nothing of the next. Hashing n keeps the
 * nonces of one secret on two curves apart. */
MOTESEAL_OWN_FRAME static bool schnorr_derive_nonce(scalar nonce, const uint8_t *secret,
                                                    const uint8_t *digest, uint8_t attempt,
                                                    const moteseal_board *board)
{
    moteseal_sha256 hash;
    uint8_t bytes[MOTESEAL_SHA256_SIZE];
    load_order(nonce);
    scalar_encode(bytes, nonce);
    schnorr_hash_start(&hash, SCHNORR_NONCE);
    moteseal_sha256_add(&hash, bytes, SCALAR_BYTES);
    moteseal_sha256_add_yielding(&hash, secret, SCALAR_BYTES, board);
    moteseal_sha256_add_yielding(&hash, digest, MOTESEAL_SHA256_SIZE, board);
    moteseal_sha256_add(&hash, &attempt, 1);
    moteseal_sha256_finish(&hash, bytes);
    moteseal_yield(board);
    scalar_leading_bits(nonce, bytes);
    return scalar_in_range(nonce);
}

/* The cheap half of signing. `commitment` is the x of nonce G, which needs neither the key nor the
 * message. A nonce must serve one digest only. Fails, writing nothing, if s is zero. */
MOTESEAL_OWN_FRAME static bool schnorr_respond(uint8_t *signature, const uint8_t *secret,
                                               const uint8_t *digest, const scalar nonce,
                                               const scalar commitment, const moteseal_board *board)
{
    scalar e;
    scalar s;
    schnorr_challenge(e, commitment, digest, board);
    moteseal_limbs_decode(s, SCALAR_LIMBS, secret, SCALAR_BYTES);
    scalar_negate_if(s, 1);
    scalar_mul(s, s, e);
    scalar_add(s, s, nonce);
    if (!scalar_in_range(s)) {
        return false;
    }
    moteseal_limbs_encode(signature, CHALLENGE_BYTES, e);
    scalar_encode(&signature[CHALLENGE_BYTES], s);
    return true;
}

MOTESEAL_OWN_FRAME static moteseal_status schnorr_try_nonces(uint8_t *signature,
                                                             const uint8_t *secret,
                                                             const uint8_t *digest,
                                                             const moteseal_board *board)
{
    scalar nonce;
    scalar commitment;
    if (!scalar_decode(nonce, secret)) {
        return MOTESEAL_BAD_KEY;
    }
    /* An attempt fails at most about half the time, so the count never wraps. */
    for (uint8_t attempt = 0;; attempt++) {
        if (schnorr_derive_nonce(nonce, secret, digest, attempt, board)) {
            generator_multiple_x(commitment, nonce, board);
            if (schnorr_respond(signature, secret, digest, nonce, commitment, board)) {
                moteseal_wipe(nonce, sizeof nonce);
                return MOTESEAL_OK;
            }
        }
    }
}

moteseal_status CURVE(schnorr_sign_digest)(uint8_t *signature, const uint8_t *secret,
                                           const uint8_t *digest, const moteseal_board *board)
{
    const moteseal_status status = schnorr_try_nonces(signature, secret, digest, board);
    wipe_stack();
    return status;
}

moteseal_status CURVE(schnorr_sign)(uint8_t *signature, const uint8_t *secret,
                                    const uint8_t *message, size_t size,
                                    const moteseal_board *board)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256_digest(digest, message, size, board);
    const moteseal_status status = CURVE(schnorr_sign_digest)(signature, secret, digest, board);
    moteseal_wipe(digest, sizeof digest);
    return status;
}

MOTESEAL_OWN_FRAME static bool schnorr_holds(const uint8_t *signature, const uint8_t *digest,
                                             const prepared_key *key, const moteseal_board *board)
{
    scalar e;
    scalar s;
    uint8_t x[FIELD_BYTES];
    moteseal_limbs_decode(e, SCALAR_LIMBS, signature, CHALLENGE_BYTES);
    if (!scalar_decode(s, &signature[CHALLENGE_BYTES]) ||
        !combination_x_public(x, s, e, key, board)) {
        return false;
    }
    moteseal_limb *const expected = s;
    moteseal_limbs_decode(expected, SCALAR_LIMBS, x, FIELD_BYTES);
    schnorr_challenge(expected, expected, digest, board);
    return memcmp(expected, e, sizeof e) == 0;
}

moteseal_status CURVE(schnorr_verify_digest)(const uint8_t *signature, const uint8_t *public_key,
                                             const uint8_t *digest, const moteseal_board *board)
{
    prepared_key key;
    if (!key_prepare_public(&key, public_key, board)) {
        return MOTESEAL_BAD_KEY;
    }
    return schnorr_holds(signature, digest, &key, board) ? MOTESEAL_OK : MOTESEAL_NOT_AUTHENTIC;
}

moteseal_status CURVE(schnorr_verify)(const uint8_t *signature, const uint8_t *public_key,
                                      const uint8_t *message, size_t size,
                                      const moteseal_board *board)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256_digest(digest, message, size, board);
    return CURVE(schnorr_verify_digest)(signature, public_key, digest, board);
}
