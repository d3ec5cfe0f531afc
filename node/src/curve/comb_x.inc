/* The x of a secret multiple of the generator, which is all that a signature needs of it.
 *
 * The sum keeps z^2 and z^3 in place of z, which saves a square in each addition. A doubling would
 * cost more in that form, so there is none: 2P + Q is (P + Q) + P, and the first addition leaves P
 * with the z of its result (Longa and Miri, "New composite operations and precomputation scheme for
 * elliptic curve cryptosystems over prime fields"). */

/* A 32-bit processor's point operations in assembly save more than this does. */
#if defined(COMB_X_FIRST_BLOCK) && !(defined(POINT_KERNELS) && MOTESEAL_LIMB_BITS == 32)

/* Stands for (x / zz, y / zzz). */
typedef struct xyzz {
    element x, y, zz, zzz;
} xyzz;

/* What an addition gives. The AVR's assembly tests these bits. */
enum {
    GIVES_X = 0, /* and zz */
    GIVES_POINT = 2,
    GIVES_WAY_BACK = 2 | 4,  /* the point, and the old sum's difference from it */
    GIVES_FIRST_SUM = 2 | 8, /* the point, from a row: zz and zzz are not read */
};

#if defined(POINT_KERNELS)

/* Their results may exceed p a little, but for the x and zz of GIVES_X. */
#define point_xyzz_difference CURVE(point_xyzz_difference)
#define point_xyzz_add CURVE(point_xyzz_add)

void point_xyzz_difference(affine *addend, const xyzz *sum);
void point_xyzz_add(xyzz *sum, affine *difference, uint8_t gives);

#else

/* These are the two halves of an addition, as in group.inc. */
static void point_xyzz_difference(affine *addend, const xyzz *sum)
{
    fp_mul(addend->x, addend->x, sum->zz);
    fp_sub(addend->x, addend->x, sum->x);
    fp_mul(addend->y, addend->y, sum->zzz);
    fp_sub(addend->y, addend->y, sum->y);
}

MOTESEAL_OWN_FRAME static void point_xyzz_add(xyzz *sum, affine *difference, uint8_t gives)
{
    moteseal_limb *const run = difference->x;
    moteseal_limb *const rise = difference->y;
    element term;
    MOTESEAL_CONTRACT(!moteseal_limbs_are_zero(run, FIELD_LIMBS));
    fp_square(term, run);
    fp_mul(run, run, term);
    if (gives == GIVES_FIRST_SUM) {
        memcpy(sum->zz, term, sizeof term);
        memcpy(sum->zzz, run, sizeof term);
    } else {
        fp_mul(sum->zz, sum->zz, term);
    }
    fp_mul(term, term, sum->x);
    fp_square(sum->x, rise);
    fp_sub(sum->x, sum->x, run);
    fp_sub(sum->x, sum->x, term);
    fp_sub(sum->x, sum->x, term);
    if (gives == GIVES_X) {
        return;
    }
    if (gives != GIVES_FIRST_SUM) {
        fp_mul(sum->zzz, sum->zzz, run);
    }
    fp_mul(sum->y, sum->y, run); /* with `term`, the old sum under the new z */
    fp_sub(run, term, sum->x);
    fp_mul(term, run, rise);
    if (gives == GIVES_WAY_BACK) {
        fp_sub(term, term, sum->y);
        fp_sub(rise, sum->y, term);
        memcpy(sum->y, term, sizeof term);
    } else {
        fp_sub(sum->y, term, sum->y);
    }
}

#endif

/* The tables' generator proves that no k from 1 to n - 1 makes one of these additions exceptional.
 */
MOTESEAL_OWN_FRAME static void comb_multiply_x(xyzz *sum, const scalar k,
                                               const moteseal_board *board)
{
    comb_digits digits;
    MOTESEAL_CONTRACT(scalar_in_range(k));
    comb_recode(digits, k);
    for (uint8_t round = COMB_SPACING; round-- > 0;) {
        uint8_t block = COMB_X_FIRST_BLOCK;
        for (uint8_t turn = 0; turn < COMB_BLOCKS; turn++) {
            affine addend;
            moteseal_limb negative = 0;
            comb_read_row(&addend, block, comb_choose(&negative, digits, block, round));
            point_negate_if(&addend, negative);
            block = block == COMB_BLOCKS - 1 ? 0 : (uint8_t)(block + 1);

            const comb_sum held = comb_sum_before(round == COMB_SPACING - 1, turn);
            if (held == SUM_IS_EMPTY) {
                memcpy(sum, &addend, sizeof addend);
                continue;
            }
            uint8_t gives = round == 0 && turn == COMB_BLOCKS - 1 ? GIVES_X : GIVES_POINT;
            if (held == SUM_IS_ONE_ROW) {
                gives = GIVES_FIRST_SUM;
                fp_sub(addend.x, addend.x, sum->x);
                fp_sub(addend.y, addend.y, sum->y);
            } else {
                point_xyzz_difference(&addend, sum);
            }
            if (turn == 0) {
                point_xyzz_add(sum, &addend, GIVES_WAY_BACK);
                moteseal_yield(board);
            }
            point_xyzz_add(sum, &addend, gives);
            moteseal_yield(board);
        }
    }
}

/* The x of k G as a number, not reduced, for a secret k from 1 to n - 1. */
static inline void generator_multiple_x(scalar x, const scalar k, const moteseal_board *board)
{
    xyzz point;
    comb_multiply_x(&point, k, board);
    fp_divide(point.x, point.zz, board);
    memset(x, 0, sizeof(scalar));
    memcpy(x, point.x, sizeof(element));
}

#else

static inline void generator_multiple_x(scalar x, const scalar k, const moteseal_board *board)
{
    jacobian point;
    comb_multiply(&point, k, board);
    point_to_plain_x(&point, board);
    memset(x, 0, sizeof(scalar));
    memcpy(x, point.x, sizeof(element));
}

#endif
