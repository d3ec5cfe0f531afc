/* The inner loops of modular division. See division.inc for the algorithm.
 *
 * A number is an array of digits, least significant first. Each holds MOTESEAL_DIGIT_BITS bits,
 * except the last, which is signed and holds the rest. Timing depends on `count` alone. */
#ifndef MOTESEAL_DIVSTEPS_H
#define MOTESEAL_DIVSTEPS_H

#include "limbs.h"

#if MOTESEAL_LIMB_BITS == 32 && !defined(MOTESEAL_NARROW_PRODUCT)
#define MOTESEAL_DIGIT_BITS 30
typedef int32_t moteseal_digit;
typedef uint32_t moteseal_unsigned_digit;
typedef int64_t moteseal_double_digit;
#else
#define MOTESEAL_DIGIT_BITS 14
typedef int16_t moteseal_digit;
typedef uint16_t moteseal_unsigned_digit;
typedef int32_t moteseal_double_digit;
#endif

#define MOTESEAL_DIGIT_MASK (((moteseal_digit)1 << MOTESEAL_DIGIT_BITS) - 1)

/* Maps (x, y) to (xx x + xy y + xm m, yx x + yy y + ym m) / 2^MOTESEAL_DIGIT_BITS.
 * |xx| + |xy| and |yx| + |yy| are at most 2^MOTESEAL_DIGIT_BITS. */
typedef struct moteseal_transition {
    moteseal_digit xx, xy, yx, yy;
    moteseal_digit xm, ym;
} moteseal_transition;

/* Takes MOTESEAL_DIGIT_BITS steps from the lowest digits of f and g, and sets the first four
 * members of `batch`. `level` is -delta - 1/2; returns its new value. */
moteseal_digit moteseal_divsteps(moteseal_transition *batch, moteseal_digit level, moteseal_digit f,
                                 moteseal_digit g);

/* Apply a transition in place, without and with m. The division must be exact; count >= 2. */
void moteseal_transform(moteseal_digit *x, moteseal_digit *y, const moteseal_transition *batch,
                        size_t count);
void moteseal_transform_mod(moteseal_digit *x, moteseal_digit *y, const moteseal_transition *batch,
                            size_t count, const moteseal_digit *m);

#endif
