/* The group law of y^2 = x^3 + ax + b, for a = -3 or 0 and an odd order. Functions whose names end
 * in _public branch on their operands; the timing of the others is independent of them. */
#include "../base/yield.h"

#define POINT_BYTES (1 + 2 * FIELD_BYTES)
#define UNCOMPRESSED 0x04

/* Never the identity. */
typedef struct affine {
    element x, y;
} affine;

/* Stands for (x / z^2, y / z^3). The identity has z = 0. */
typedef struct jacobian {
    element x, y, z;
} jacobian;

/* As comb.inc knows it. */
typedef jacobian projective;

/* The AVR and the MSP430 have assembly for a negation, and for the operations on public points. */
#if MOTESEAL_SPEED <= 2
#undef PUBLIC_POINT_KERNELS
#elif defined(MOTESEAL_KERNELS_AVR) && defined(POINT_KERNELS)
#define PUBLIC_POINT_KERNELS
#endif

#ifdef PUBLIC_POINT_KERNELS
#define point_negate_if CURVE(point_negate_if)
void point_negate_if(affine *point, moteseal_limb bit);
#elif defined(MOTESEAL_UNROLLS)
/* y is not zero, so its negative is p - y: the complement of y, plus p + 1. */
MOTESEAL_OWN_FRAME static void point_negate_if(affine *point, moteseal_limb bit)
{
    const moteseal_limb mask = moteseal_mask(bit);
    moteseal_double_limb sum = bit;
    MOTESEAL_CONTRACT(!fp_is_zero_public(point->y));
    MOTESEAL_UNROLLED
    for (size_t i = 0; i < FIELD_LIMBS; i++) {
        sum += (moteseal_double_limb)(point->y[i] ^ mask) + (field_prime[i] & mask);
        point->y[i] = (moteseal_limb)sum;
        sum >>= MOTESEAL_LIMB_BITS;
    }
}
#else
static inline void point_negate_if(affine *point, moteseal_limb bit)
{
    fp_negate_if(point->y, bit);
}
#endif

static void point_from_affine(jacobian *out, const affine *point)
{
    memcpy(out->x, point->x, sizeof(element));
    memcpy(out->y, point->y, sizeof(element));
    moteseal_rom_read(out->z, field_one, sizeof(element));
}

/* (x, y) becomes (x factor^2, y factor^3). */
MOTESEAL_OWN_FRAME static void point_scale(affine *point, const element factor)
{
    element power;
    fp_square(power, factor);
    fp_mul(point->x, point->x, power);
    fp_mul(power, power, factor);
    fp_mul(point->y, point->y, power);
}

#if defined(POINT_KERNELS) && MOTESEAL_SPEED >= (MOTESEAL_LIMB_BITS == 32 ? 2 : 3)

/* Assembly for the three functions below, from tools/generators/formulas.py. It takes more flash,
 * which the small processors have less of. */
#define point_double CURVE(point_double)
#define point_difference CURVE(point_difference)
#define point_add_difference CURVE(point_add_difference)

void point_double(jacobian *point);
void point_difference(affine *addend, const jacobian *sum);
void point_add_difference(jacobian *sum, const affine *difference);

#else

/* 4M + 4S, or 3M + 4S if a = 0; right for every point. The usual result is scaled by 1/2, which
 * saves additions. */
MOTESEAL_OWN_FRAME static void point_double(jacobian *point)
{
    element slope;
    element term;
#if CURVE_A == 0
    fp_square(slope, point->x);
#else
    fp_square(term, point->z);
    fp_sub(slope, point->x, term);
    fp_add(term, point->x, term);
    fp_mul(slope, slope, term);
#endif
    fp_halve(term, slope);
    fp_add(slope, slope, term); /* 3/2 x^2 + a/2 z^4 */
    fp_mul(point->z, point->y, point->z);
    fp_square(point->y, point->y);
    fp_mul(term, point->x, point->y); /* x y^2 */
    fp_square(point->x, slope);
    fp_sub(point->x, point->x, term);
    fp_sub(point->x, point->x, term);
    fp_sub(term, term, point->x);
    fp_mul(term, term, slope);
    fp_square(point->y, point->y);
    fp_sub(point->y, term, point->y);
}

/* The first half of an addition: `addend` becomes its run and rise from `sum`. */
static void point_difference(affine *addend, const jacobian *sum)
{
    point_scale(addend, sum->z);
    fp_sub(addend->x, addend->x, sum->x);
    fp_sub(addend->y, addend->y, sum->y);
}

/* The second half. It multiplies sum->z by the run. */
MOTESEAL_OWN_FRAME static void point_add_difference(jacobian *sum, const affine *difference)
{
    const moteseal_limb *const run = difference->x;
    const moteseal_limb *const rise = difference->y;
    element term;
    element cube;
    fp_mul(sum->z, sum->z, run);
    fp_square(term, run);
    fp_mul(cube, term, run);
    fp_mul(term, term, sum->x); /* x run^2 */
    fp_square(sum->x, rise);
    fp_sub(sum->x, sum->x, cube);
    fp_sub(sum->x, sum->x, term);
    fp_sub(sum->x, sum->x, term);
    fp_sub(term, term, sum->x);
    fp_mul(term, term, rise);
    fp_mul(cube, cube, sum->y);
    fp_sub(sum->y, term, cube);
}

#endif

/* point_difference from a sum whose z is still 1. */
static inline void point_affine_difference(affine *addend, const jacobian *sum)
{
    fp_sub(addend->x, addend->x, sum->x);
    fp_sub(addend->y, addend->y, sum->y);
}

/* These forms of the three skip what a public result does not need. */
#ifdef PUBLIC_POINT_KERNELS
#define point_double_public CURVE(point_double_public)
#define point_difference_public CURVE(point_difference_public)
#define point_add_difference_public CURVE(point_add_difference_public)

void point_double_public(jacobian *point);
void point_difference_public(affine *addend, const jacobian *sum);
void point_add_difference_public(jacobian *sum, const affine *difference);
#else
#define point_double_public point_double
#define point_difference_public point_difference
#define point_add_difference_public point_add_difference
#endif

/* Whether the addend that point_difference was given is the sum itself, as 1 or 0. */
static moteseal_limb difference_is_zero(const affine *difference)
{
    return moteseal_limbs_are_zero(difference->x, FIELD_LIMBS) &
           moteseal_limbs_are_zero(difference->y, FIELD_LIMBS);
}

/* Right for every pair. Overwrites `addend`. */
static void point_add_public(jacobian *sum, affine *addend)
{
    if (fp_is_zero_public(sum->z)) {
        point_from_affine(sum, addend);
        return;
    }
    point_difference_public(addend, sum);
    if (fp_is_zero_public(addend->x) && fp_is_zero_public(addend->y)) {
        point_double_public(sum);
    } else {
        point_add_difference_public(sum, addend);
    }
}

/* Not for the identity. */
MOTESEAL_OWN_FRAME static void point_to_affine(affine *out, const jacobian *point,
                                               const moteseal_board *board)
{
    element inverse;
    MOTESEAL_CONTRACT(!fp_is_zero_public(point->z));
    fp_invert(inverse, point->z, board);
    memcpy(out->x, point->x, sizeof(element));
    memcpy(out->y, point->y, sizeof(element));
    point_scale(out, inverse);
}

/* Not for the identity. Leaves the plain number x / z^2 in point->x, and spoils the rest. */
static MOTESEAL_INLINE void point_to_plain_x(jacobian *point, const moteseal_board *board)
{
    MOTESEAL_CONTRACT(!fp_is_zero_public(point->z));
    fp_square(point->z, point->z);
    fp_divide(point->x, point->z, board);
}

/* Spoils the point, which must not be the identity. */
static inline void point_encode_x(uint8_t *bytes, jacobian *point, const moteseal_board *board)
{
    point_to_plain_x(point, board);
    moteseal_limbs_encode(bytes, FIELD_BYTES, point->x);
}

static void point_encode_affine(uint8_t bytes[POINT_BYTES], const affine *point)
{
    bytes[0] = UNCOMPRESSED;
    fp_encode(&bytes[1], point->x);
    fp_encode(&bytes[1 + FIELD_BYTES], point->y);
}

/* Not for the identity. */
MOTESEAL_OWN_FRAME static void point_encode(uint8_t bytes[POINT_BYTES], const jacobian *point,
                                            const moteseal_board *board)
{
    affine normal;
    point_to_affine(&normal, point, board);
    point_encode_affine(bytes, &normal);
}

/* out = x^3 + ax + b, which must not alias x. */
MOTESEAL_OWN_FRAME static void curve_y_squared(element out, const element x)
{
    element b;
    fp_square(out, x);
    fp_mul(out, out, x);
    for (int8_t i = CURVE_A; i < 0; i++) {
        fp_sub(out, out, x);
    }
    moteseal_rom_read(b, curve_b, sizeof b);
    fp_add(out, out, b);
}

MOTESEAL_OWN_FRAME static bool point_is_on_curve_public(const affine *point)
{
    element expected;
    element square;
    curve_y_squared(expected, point->x);
    fp_square(square, point->y);
    return memcmp(square, expected, sizeof square) == 0;
}

/* Accepts only points of the curve, which all lie in the group unless there is a cofactor. */
static bool point_decode_public(affine *out, const uint8_t bytes[POINT_BYTES])
{
    return bytes[0] == UNCOMPRESSED && fp_decode(out->x, &bytes[1]) &&
           fp_decode(out->y, &bytes[1 + FIELD_BYTES]) && point_is_on_curve_public(out);
}
