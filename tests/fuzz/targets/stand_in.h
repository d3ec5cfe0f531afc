/* Curve arithmetic is slow, and refuses nearly every change to its input. So a target may have the
 * linker send the library's calls to a stand-in, which each input turns on or off. */
#ifndef FUZZ_STAND_IN_H
#define FUZZ_STAND_IN_H

#include <stdbool.h>

#include "moteseal/board.h"
#include "moteseal/status.h"

static bool arithmetic_is_real;

typedef const uint8_t *in_bytes;

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define STAND_IN(function, parameters, arguments, result)                                          \
    moteseal_status __real_moteseal_##function parameters;                                         \
    moteseal_status __wrap_moteseal_##function parameters                                          \
    {                                                                                              \
        return arithmetic_is_real ? __real_moteseal_##function arguments : (result);               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
