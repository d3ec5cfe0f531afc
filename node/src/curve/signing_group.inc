/* All that ECDSA and Schnorr know of a group, beside scalar.inc and FIELD_BYTES; a binary curve
 * defines the same names. A scalar is at least as long as an element, and x is below 2n. */
#include "comb_x.inc"

/* Writes k G as a public key, for a secret k from 1 to n - 1. */
static inline void generator_multiple_encode(uint8_t *public_key, const scalar k,
                                             const moteseal_board *board)
{
    jacobian point;
    comb_multiply(&point, k, board);
    point_encode(public_key, &point, board);
}

typedef struct prepared_key {
    affine multiples[ODD_MULTIPLES];
} prepared_key;

/* Accepts only a point of order n. */
MOTESEAL_OWN_FRAME static bool key_prepare_public(prepared_key *key, const uint8_t *public_key,
                                                  const moteseal_board *board)
{
    if (!point_decode_public(&key->multiples[0], public_key)) {
        return false;
    }
    jacobian point;
    point_from_affine(&point, key->multiples);
    odd_multiples(key->multiples, ODD_MULTIPLES, &point, board);
    return true;
}

/* Whether point.x mod n is r, without an inversion: x is r or r + n, whichever is below p. */
MOTESEAL_OWN_FRAME static bool x_matches_public(jacobian *point, const scalar r)
{
    scalar candidate;
    scalar n;
    if (fp_is_zero_public(point->z)) {
        return false;
    }
    memcpy(candidate, r, sizeof candidate);
    load_order(n);
    fp_square(point->z, point->z);
    do {
        element x;
        const size_t extra_limbs = (sizeof candidate - sizeof x) / sizeof *x;
        memcpy(x, candidate, sizeof x);
        if (!moteseal_limbs_are_zero(&candidate[FIELD_LIMBS], extra_limbs) || !fp_import(x)) {
            return false;
        }
        fp_mul(x, x, point->z);
        if (memcmp(x, point->x, sizeof x) == 0) {
            return true;
        }
    } while (!moteseal_limbs_add(candidate, candidate, n, SCALAR_LIMBS));
    return false;
}

/* Whether a G + b key is not the identity, and its x is r modulo n. */
static inline bool combination_matches_public(const scalar r, const scalar a, const scalar b,
                                              const prepared_key *key, const moteseal_board *board)
{
    jacobian point;
    combine_public(&point, a, b, key->multiples, WINDOW_BITS, board);
    return x_matches_public(&point, r);
}

/* Writes the x of a G + b key in FIELD_BYTES, unless that is the identity. */
static inline bool combination_x_public(uint8_t *x, const scalar a, const scalar b,
                                        const prepared_key *key, const moteseal_board *board)
{
    jacobian point;
    combine_public(&point, a, b, key->multiples, WINDOW_BITS, board);
    if (fp_is_zero_public(point.z)) {
        return false;
    }
    point_encode_x(x, &point, board);
    return true;
}
