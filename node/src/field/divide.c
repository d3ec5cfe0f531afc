#include "divide.h"

#include "../base/yield.h"

#ifdef MOTESEAL_KERNELS_AVR
#include "division_by_words.inc"
#else
#include "division.inc"
#endif

void moteseal_mod_divide(moteseal_limb *x, const moteseal_limb *divisor, const moteseal_modulus *m,
                         size_t bits, moteseal_digit *scratch, const moteseal_board *board)
{
    const size_t count = MOTESEAL_DIGITS_FOR(bits);
    const size_t batches = MOTESEAL_DIVIDE_BATCHES(bits);
    begin(scratch, count, x, divisor, m, batches);
    moteseal_digit level = -1;
    for (size_t left = batches; left > 0; left--) {
        level = run_batch(scratch, count, level, left, m);
        moteseal_yield(board);
    }
    end(x, scratch, count, m);
}
