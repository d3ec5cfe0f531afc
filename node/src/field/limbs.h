/* Unsigned numbers as arrays of `count` limbs, from 1 to 255, least significant first.
 *
 * Operands are in RAM, and outputs may alias inputs. Timing depends on `count` alone. */
#ifndef MOTESEAL_LIMBS_H
#define MOTESEAL_LIMBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../base/rom.h"
#include "../base/secrets.h"

/* Constants are written in 32-bit words, so that one table serves every size of limb. */
#if MOTESEAL_LIMB_BITS == 8
typedef uint8_t moteseal_limb;
typedef uint16_t moteseal_double_limb;
#define MOTESEAL_WORD(w) (w) & 0xff, (w) >> 8 & 0xff, (w##UL) >> 16 & 0xff, (w##UL) >> 24
#elif MOTESEAL_LIMB_BITS == 16
typedef uint16_t moteseal_limb;
typedef uint32_t moteseal_double_limb;
#define MOTESEAL_WORD(w) (w) & 0xffff, (w##UL) >> 16
#else
typedef uint32_t moteseal_limb;
typedef uint64_t moteseal_double_limb;
#define MOTESEAL_WORD(w) (w)
#endif

/* Lengths are whole words, so that the Montgomery radix is the same on every board. */
#define MOTESEAL_LIMBS_FOR(bits) ((size_t)((bits) + 31) / 32 * (32 / MOTESEAL_LIMB_BITS))

static inline moteseal_limb moteseal_limb_in_rom(const moteseal_limb *rom)
{
#ifdef __AVR__
    return moteseal_rom_byte(rom);
#else
    return *rom;
#endif
}

#ifdef MOTESEAL_KERNELS_AVR
static inline uint32_t moteseal_low_word(const moteseal_limb *x)
{
    uint32_t word;
    __builtin_memcpy(&word, x, sizeof word);
    return word;
}
#endif

/* moteseal_rom_read for up to 252 bytes, a multiple of four. The AVR's is a third quicker. */
#if defined(MOTESEAL_KERNELS_AVR) && MOTESEAL_SPEED > 2
void moteseal_words_from_rom(void *ram, const void *rom, uint8_t size);

/* The same, for a number that is stored big-endian. */
void moteseal_words_decode_rom(moteseal_limb *out, const uint8_t *rom, uint8_t size);
#else
#define moteseal_words_from_rom moteseal_rom_read
#endif

/* All ones for 1, and zero for 0. */
static inline moteseal_limb moteseal_mask(moteseal_limb bit)
{
    moteseal_limb mask = (moteseal_limb)(0U - bit);
    MOTESEAL_OPAQUE(mask);
    return mask;
}

/* The bit's value is kept secret; its position is not. */
static inline moteseal_limb moteseal_limbs_bit(const moteseal_limb *x, size_t position)
{
#ifdef __AVR__
    /* It shifts a bit at a time, so a shift by a variable would be a loop. */
    uint8_t limb = x[position / 8];
    limb = position & 4 ? limb >> 4 : limb;
    limb = position & 2 ? limb >> 2 : limb;
    return (position & 1 ? limb >> 1 : limb) & 1U;
#elif defined(__MSP430__) && MOTESEAL_SPEED > 2
    /* So does this one. Adding 255 carries the bit into the upper byte. */
    static const uint8_t masks[] = {1, 2, 4, 8, 16, 32, 64, 128};
    moteseal_limb raised = (((const uint8_t *)x)[position / 8] & masks[position % 8]) + 0xffU;
    MOTESEAL_OPAQUE(raised);
    return raised >> 8;
#else
    return (x[position / MOTESEAL_LIMB_BITS] >> position % MOTESEAL_LIMB_BITS) & 1U;
#endif
}

/* out = x + y and out = x - y. They return the carry or borrow, 0 or 1. */
moteseal_limb moteseal_limbs_add(moteseal_limb *out, const moteseal_limb *x, const moteseal_limb *y,
                                 size_t count);
moteseal_limb moteseal_limbs_sub(moteseal_limb *out, const moteseal_limb *x, const moteseal_limb *y,
                                 size_t count);

/* sum += x * factor. Returns the limb that overflows. */
moteseal_limb moteseal_limbs_add_product(moteseal_limb *sum, const moteseal_limb *x,
                                         moteseal_limb factor, size_t count);

/* Shifts x right by one bit, and shifts `top`, 0 or 1, in. */
void moteseal_limbs_halve(moteseal_limb *x, moteseal_limb top, size_t count);

/* out = x if `bit` is 1; out stays if it is 0. */
void moteseal_limbs_copy_if(moteseal_limb *out, const moteseal_limb *x, moteseal_limb bit,
                            size_t count);

/* 1 or 0. */
moteseal_limb moteseal_limbs_are_zero(const moteseal_limb *x, size_t count);

/* From and to `size` big-endian bytes, which must fit the limbs and must not overlap them. */
void moteseal_limbs_decode(moteseal_limb *out, size_t count, const uint8_t *bytes, size_t size);
void moteseal_limbs_encode(uint8_t *bytes, size_t size, const moteseal_limb *x);

#endif
