/* The digits and rows of a signed multi-block comb in ROM (Hamburg, "Fast and compact
 * elliptic-curve cryptography").
 *
 * An odd number below 2^COMB_BITS in size is a sum of +-2^i over every i below COMB_BITS. Digit
 * i = block * COMB_BLOCK_STEP + tooth * COMB_TOOTH_STEP + round, for COMB_SPACING rounds. A block's
 * table holds the sums over its teeth whose last sign is +; the others are their negatives. The
 * last block may have fewer teeth.
 *
 * Nothing here depends on the group law: a row is an `affine`, with members x and y. */

#define COMB_BITS (((size_t)(COMB_BLOCKS - 1) * COMB_TEETH + COMB_LAST_TEETH) * COMB_SPACING)
#define COMB_LIMBS MOTESEAL_LIMBS_FOR(COMB_BITS + 1)
#define ROW_LIMBS (2 * FIELD_LIMBS)

/* Bit i is 1 where digit i is +1, and 0 where it is -1. */
typedef moteseal_limb comb_digits[COMB_LIMBS];

static inline size_t comb_teeth(size_t block)
{
    /* NOLINTNEXTLINE(bugprone-branch-clone): in most combs the two are equal */
    return block < COMB_BLOCKS - 1 ? COMB_TEETH : COMB_LAST_TEETH;
}

/* Of k and k - n, one is odd. Halving it and flipping the top bit gives its digits. */
MOTESEAL_OWN_FRAME static void comb_recode(comb_digits digits, const scalar k)
{
    const moteseal_limb even = moteseal_mask((k[0] & 1U) ^ 1U);
    comb_digits order = {0};
    load_order(order);
    for (size_t i = 0; i < SCALAR_LIMBS; i++) {
        order[i] &= even;
    }
    memset(digits, 0, sizeof(comb_digits));
    memcpy(digits, k, sizeof(scalar));
    moteseal_limbs_sub(digits, digits, order, COMB_LIMBS);
    moteseal_limbs_halve(digits, 0, COMB_LIMBS);
    digits[(COMB_BITS - 1) / MOTESEAL_LIMB_BITS] ^= (moteseal_limb)1
                                                    << (COMB_BITS - 1) % MOTESEAL_LIMB_BITS;
}

/* All ones if they are equal, and otherwise zero. */
static inline moteseal_limb row_mask(size_t candidate, moteseal_limb row)
{
    size_t difference = candidate ^ row;
    MOTESEAL_OPAQUE(difference);
    return moteseal_mask((moteseal_limb)((difference - 1) >> (8 * sizeof difference - 1)));
}

#if defined(SCAN_KERNEL)

/* Copies one row, and loads all of them. `rows` is a multiple of eight, and at most 128. */
#define scan_table CURVE(scan_table)
void scan_table(affine *out, const moteseal_limb *table, moteseal_limb row, size_t rows);

#elif defined(MOTESEAL_SCAN_TABLES)

/* One coordinate at a time, which many processors can hold in registers. */
static void scan_coordinate(element out, const moteseal_limb *table, moteseal_limb row, size_t rows)
{
    element chosen = {0};
    for (size_t candidate = 0; candidate < rows; candidate++) {
        const moteseal_limb match = row_mask(candidate, row);
        MOTESEAL_UNROLLED
        for (size_t i = 0; i < FIELD_LIMBS; i++) {
            chosen[i] |= moteseal_limb_in_rom(&table[candidate * ROW_LIMBS + i]) & match;
        }
    }
    MOTESEAL_UNROLLED
    for (size_t i = 0; i < FIELD_LIMBS; i++) {
        out[i] = chosen[i];
    }
}

static void scan_table(affine *out, const moteseal_limb *table, moteseal_limb row, size_t rows)
{
    scan_coordinate(out->x, table, row, rows);
    scan_coordinate(out->y, &table[FIELD_LIMBS], row, rows);
}

#endif

/* `row` is secret. */
static MOTESEAL_INLINE void comb_read_row(affine *out, size_t block, moteseal_limb row)
{
#ifdef MOTESEAL_SCAN_TABLES
    scan_table(out, generator_comb[block], row, (size_t)1 << (comb_teeth(block) - 1));
#else
    moteseal_words_from_rom(out, &generator_comb[block][row * ROW_LIMBS], sizeof *out);
#endif
}

/* Returns the row for one block in one round, and whether to negate it. */
static moteseal_limb comb_choose(moteseal_limb *negative, const comb_digits digits, size_t block,
                                 size_t round)
{
    const size_t first = block * COMB_BLOCK_STEP + round;
    size_t position = first + (comb_teeth(block) - 1) * COMB_TOOTH_STEP;
    const moteseal_limb flip = moteseal_limbs_bit(digits, position) ^ 1U;
    moteseal_limb row = 0;
#if defined(__AVR__) && COMB_TOOTH_STEP == 8
    /* Each tooth has the same place in a byte of its own. Adding 255 carries it out. */
    const uint8_t place = (uint8_t)(1U << first % 8);
    for (const uint8_t *tooth = &digits[position / 8]; tooth != &digits[first / 8];) {
        uint16_t raised = (*--tooth & place) + 0xffU;
        MOTESEAL_OPAQUE(raised);
        row = (uint8_t)(row << 1 | ((uint8_t)(raised >> 8) ^ flip));
    }
#else
    while (position != first) {
        position -= COMB_TOOTH_STEP;
        row = (moteseal_limb)(row << 1 | (moteseal_limbs_bit(digits, position) ^ flip));
    }
#endif
    *negative = flip;
    return row;
}
