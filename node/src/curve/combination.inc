/* a G + b Q for public a, b and Q: a window over b, and the comb in the last doublings. */

/* MOTESEAL_SMALL_STACK halves the tables, for a few per cent more time. */
#ifdef MOTESEAL_SMALL_STACK
#define WINDOW_BITS 4
#else
#define WINDOW_BITS 5
#endif
#define ODD_MULTIPLES (1U << (WINDOW_BITS - 2))

/* A challenge has half a scalar's bits, too few to repay so large a table. */
#define SHORT_WINDOW_BITS (WINDOW_BITS - 1)
#define SHORT_ODD_MULTIPLES (1U << (SHORT_WINDOW_BITS - 2))

/* Adds `step` to a point with the same z, in 5M + 2S (Meloni, "New point addition formulae for ECC
 * applications"). That z grows by the factor `run`, and `step` is rescaled to keep sharing it. */
static void add_sharing_z(affine *out, element run, const affine *point, jacobian *step)
{
    element term;
    fp_sub(run, point->x, step->x);
    fp_sub(out->y, point->y, step->y);
    fp_mul(step->z, step->z, run);
    fp_square(term, run);
    fp_mul(step->x, step->x, term);
    fp_mul(term, point->x, term);
    fp_square(out->x, out->y);
    fp_sub(out->x, out->x, step->x);
    fp_sub(out->x, out->x, term);
    fp_sub(term, term, step->x);
    fp_mul(step->y, step->y, term);
    fp_sub(term, step->x, out->x);
    fp_mul(out->y, out->y, term);
    fp_sub(out->y, out->y, step->y);
}

/* Q, 3Q, 5Q, ..., with one inversion. Overwrites Q, which must not be the identity. */
MOTESEAL_OWN_FRAME static void odd_multiples(affine *multiples, size_t count, jacobian *point,
                                             const moteseal_board *board)
{
    element ratios[ODD_MULTIPLES - 1];
    /* A doubling multiplies z by y, so this is Q with the z of 2Q. */
    memcpy(multiples, point, sizeof *multiples);
    point_scale(multiples, point->y);
    point_double_public(point);
    for (size_t i = 1; i < count; i++) {
        moteseal_yield(board);
        add_sharing_z(&multiples[i], ratios[i - 1], &multiples[i - 1], point);
    }

    moteseal_limb *const inverse_z = point->x;
    fp_invert(inverse_z, point->z, board);
    while (count-- > 0) {
        point_scale(&multiples[count], inverse_z);
        if (count > 0) {
            fp_mul(inverse_z, inverse_z, ratios[count - 1]);
        }
        moteseal_yield(board);
    }
}

/* Bit `place` of 2k, which is 0 beyond its ends. */
static uint8_t doubled_bit_public(const scalar k, size_t place)
{
    return place - 1 < ORDER_BITS ? (uint8_t)moteseal_limbs_bit(k, place - 1) : 0;
}

/* k is 2k - k, so its digits can be differences of neighbouring bits. Windows over those are found
 * from the top, and need no room (Okeya, Schmidt-Samoa, Spahn and Takagi, "Signed binary
 * representations revisited"). Gives the odd value of the window that starts at `*place`, and
 * moves that to the window's lowest digit. Gives 0 if none starts there. */
static int8_t window_at_public(const scalar k, size_t *place, uint8_t width)
{
    uint8_t above = doubled_bit_public(k, *place + 1);
    int8_t sum = 0;
    int8_t value = 0;
    for (size_t next = *place; width > 0; width--, next--) {
        const uint8_t bit = doubled_bit_public(k, next);
        sum = (int8_t)(2 * sum + bit - above);
        if (sum == 0) {
            break;
        }
        if (bit != above) {
            value = sum;
            *place = next;
        }
        above = bit;
    }
    return value;
}

MOTESEAL_OWN_FRAME static void add_multiple_public(jacobian *sum, const affine *multiples,
                                                   int8_t digit)
{
    affine addend = multiples[(digit < 0 ? -digit : digit) / 2];
    if (digit < 0) {
        fp_negate(addend.y);
    }
    point_add_public(sum, &addend);
}

/* Adds one round's share of k G, for any public k. The caller doubles between rounds. */
MOTESEAL_OWN_FRAME static void comb_add_round_public(jacobian *sum, const comb_digits digits,
                                                     size_t round, const moteseal_board *board)
{
    for (size_t block = 0; block < COMB_BLOCKS; block++) {
        affine addend;
        moteseal_limb negative = 0;
        const moteseal_limb row = comb_choose(&negative, digits, block, round);
        moteseal_words_from_rom(&addend, &generator_comb[block][row * ROW_LIMBS], sizeof addend);
        if (negative) {
            fp_negate(addend.y);
        }
        point_add_public(sum, &addend);
        moteseal_yield(board);
    }
}

/* Without the first term if `a` is null. */
MOTESEAL_OWN_FRAME static void combine_public(jacobian *out, const scalar a, const scalar b,
                                              const affine *multiples, uint8_t width,
                                              const moteseal_board *board)
{
    comb_digits a_digits;
    if (a != NULL) {
        comb_recode(a_digits, a);
    }
    memset(out, 0, sizeof *out);
    bool started = false;
    int8_t digit = 0;
    size_t due = 0;
    for (size_t i = ORDER_BITS + 1; i-- > 0;) {
        if (started) {
            point_double_public(out);
        }
        if (digit == 0) {
            due = i;
            digit = window_at_public(b, &due, width);
        }
        if (digit != 0 && due == i) {
            add_multiple_public(out, multiples, digit);
            digit = 0;
            started = true;
        }
        moteseal_yield(board);
        if (i < COMB_SPACING && a != NULL) {
            comb_add_round_public(out, a_digits, i, board);
            started = true;
        }
    }
}

/* out = a G + b Q, or b Q if `a` is null. It is quickest for a b of half the length. */
MOTESEAL_OWN_FRAME static void combine_with_point_public(jacobian *out, const scalar a,
                                                         const scalar b, const affine *point,
                                                         const moteseal_board *board)
{
    affine multiples[SHORT_ODD_MULTIPLES];
    point_from_affine(out, point);
    odd_multiples(multiples, SHORT_ODD_MULTIPLES, out, board);
    combine_public(out, a, b, multiples, SHORT_WINDOW_BITS, board);
}

/* out = a G + addend. Overwrites `addend`. */
static void combine_with_sum_public(jacobian *out, const scalar a, affine *addend,
                                    const moteseal_board *board)
{
    comb_digits digits;
    comb_recode(digits, a);
    memset(out, 0, sizeof *out);
    for (size_t round = COMB_SPACING; round-- > 0;) {
        comb_add_round_public(out, digits, round, board);
        if (round > 0) {
            point_double_public(out);
        }
    }
    point_add_public(out, addend);
}
