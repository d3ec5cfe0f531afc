/* The division of division.inc for an AVR, where digits that are not whole bytes waste half of
 * the products. A number is `size` bytes in two's complement.
 *
 * A batch takes 31 steps, but divides by 2^32. So f, g and e start with a factor of two for each
 * batch. As a row's factors sum to at most 2^31 in size, d and e end between -2m and 3m. */
#include "../base/libc.h"
#include "divide.h"

#define WORD_SIZE 4U
#define LARGEST_SIZE (MOTESEAL_DIGITS_FOR(384) * sizeof(moteseal_digit))

/* Of a batch's matrix: a number's own factor, and then the other number's. */
typedef int32_t row[2];

/* Takes 31 steps from the words that start `shift` bits into f and g, and gives the next level.
 * The matrix is negated, since an entry may be 2^31 but never -2^31. */
moteseal_digit moteseal_word_divsteps(row matrix[2], moteseal_digit level, const uint8_t *f,
                                      const uint8_t *g, uint8_t shift);

/* own = (factors[0] own + factors[1] other) / 2^32: modulo m, or exactly if m is null.
 * It borrows the word below `own`, which must not be part of an input. */
void moteseal_apply_row(uint8_t *own, const uint8_t *other, const row factors, uint8_t size,
                        uint32_t minus_inverse, const uint8_t *m);

void moteseal_copy_words(void *out, const void *words, uint8_t size);

/* The numbers lie in this order, and each is `size` bytes. */
enum {
    MODULUS,
    F,
    G,
    D,
    E,
    NUMBERS
};

typedef struct batch {
    row matrix[2];
    uint32_t minus_inverse;
    const uint8_t *modulus; /* null for f and g */
    uint8_t size;
    bool is_last; /* so that g and e are not needed again */
} batch;

MOTESEAL_OWN_FRAME static void transform(uint8_t *x, uint8_t *y, const batch *steps)
{
    uint8_t old[LARGEST_SIZE];
    moteseal_copy_words(old, x, steps->size);
    moteseal_apply_row(x, y, steps->matrix[0], steps->size, steps->minus_inverse, steps->modulus);
    if (!steps->is_last) {
        moteseal_apply_row(y, old, steps->matrix[1], steps->size, steps->minus_inverse,
                           steps->modulus);
    }
}

/* One batch of steps. `left` counts this one too. Returns the next level. */
static moteseal_digit run_batch(moteseal_digit *numbers, size_t count, moteseal_digit level,
                                size_t left, const moteseal_modulus *m)
{
    const uint8_t size = (uint8_t)(count * sizeof *numbers);
    uint8_t *const f = (uint8_t *)numbers + size;
    uint8_t *const g = &f[size];
    batch steps;
    level = moteseal_word_divsteps(steps.matrix, level, &f[left / 8], &g[left / 8], left % 8);
    steps.minus_inverse = m->minus_inverse;
    steps.is_last = left == 1;
    steps.modulus = (const uint8_t *)numbers;
    steps.size = size;
    transform(&g[size], &g[2 * size], &steps);
    /* Each batch consumes one word of f and g, so higher ones can no longer matter. */
    const uint8_t needed = (uint8_t)((left + 1) * WORD_SIZE);
    steps.modulus = NULL;
    steps.size = needed < size ? needed : size;
    transform(f, g, &steps);
    return level;
}

MOTESEAL_OWN_FRAME static void begin(moteseal_digit *numbers, size_t count, const moteseal_limb *x,
                                     const moteseal_limb *divisor, const moteseal_modulus *m,
                                     size_t batches)
{
    const size_t size = count * sizeof *numbers;
    uint8_t *const modulus = memset(numbers, 0, NUMBERS * size);
    uint8_t *const f = &modulus[F * size];
    memcpy(modulus, m->value, m->count);
    /* f to e shift as one number, since each has room. So whole bytes are a later start. */
    const size_t taken = m->count < size - batches / 8 ? m->count : size - batches / 8;
    uint8_t *const start = &f[batches / 8];
    memcpy(start, modulus, taken);
    memcpy(&start[size], divisor, taken);
    memcpy(&start[(E - F) * size], x, taken);
    /* Adding 2^n - 1 times a number to itself shifts it by n. */
    const moteseal_limb factor = (moteseal_limb)((1U << batches % 8) - 1);
    (void)moteseal_limbs_add_product(f, f, factor, (NUMBERS - F) * size);
}

MOTESEAL_OWN_FRAME static void end(moteseal_limb *x, moteseal_digit *numbers, size_t count,
                                   const moteseal_modulus *m)
{
    const size_t size = count * sizeof *numbers;
    uint8_t *const modulus = (uint8_t *)numbers;
    uint8_t *const f = &modulus[F * size];
    uint8_t *const twice = &f[size];
    uint8_t *const d = &twice[size];
    uint8_t *const scratch = &d[size];
    moteseal_limbs_add(twice, modulus, modulus, size);

    /* f is 1 or -1, and bit 1 tells which. So 3m +- d is the result, and it is below 6m. */
    moteseal_limbs_add(scratch, twice, modulus, size);
    const moteseal_limb negative = f[0] >> 1 & 1U;
    moteseal_limbs_sub(f, scratch, d, size);
    moteseal_limbs_add(d, scratch, d, size);
    moteseal_limbs_copy_if(d, f, negative, size);
    for (uint8_t pass = 0; pass < 3; pass++) {
        const moteseal_limb below = moteseal_limbs_sub(f, d, pass < 2 ? twice : modulus, size);
        moteseal_limbs_copy_if(d, f, below ^ 1U, size);
    }
    memcpy(x, d, m->count);
}
