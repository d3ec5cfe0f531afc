/* The most stack that each call takes, in bytes. Add your own frames, the board's callbacks and
 * your interrupts. The figures hold for GCC and Clang, with or without assembly.
 *
 * A call that uses a secret zeroes its stack before it returns, and stays within its figure.
 *
 * Define MOTESEAL_STACK_SIZE as the size of the stack that calls the library, and the build fails
 * if that is less than MOTESEAL_STACK_NEEDED. */
#ifndef MOTESEAL_STACK_H
#define MOTESEAL_STACK_H

#include <stdint.h>

#include "moteseal/scheme.h"

/* For a compiler whose frames are larger, define MOTESEAL_STACK_EXTRA as a number of bytes. Each
 * figure grows by that, and each wipe reaches that much deeper. */
#if defined(MOTESEAL_STACK_EXTRA)
#define MOTESEAL_STACK_PLUS(bytes) ((bytes) + MOTESEAL_STACK_EXTRA)
#elif defined(__GNUC__) && !defined(__OPTIMIZE__)
#define MOTESEAL_STACK_PLUS(bytes) ((bytes) + 448)
#else
#define MOTESEAL_STACK_PLUS(bytes) (bytes)
#endif

#if defined(__AVR__)
#define MOTESEAL_STACK_FOR(avr, bits_16, bits_32, bits_64) MOTESEAL_STACK_PLUS(avr)
#elif UINTPTR_MAX <= 0xffff
#define MOTESEAL_STACK_FOR(avr, bits_16, bits_32, bits_64) MOTESEAL_STACK_PLUS(bits_16)
#elif UINTPTR_MAX <= 0xffffffff
#define MOTESEAL_STACK_FOR(avr, bits_16, bits_32, bits_64) MOTESEAL_STACK_PLUS(bits_32)
#else
#define MOTESEAL_STACK_FOR(avr, bits_16, bits_32, bits_64) MOTESEAL_STACK_PLUS(bits_64)
#endif

/* sha256.h, hmac.h, kdf.h and drbg.h. */
#define MOTESEAL_STACK_HASH MOTESEAL_STACK_FOR(576, 576, 768, 1024)

/* Making a public key, and signing, in p256.h. */
#define MOTESEAL_STACK_SIGN MOTESEAL_STACK_FOR(704, 768, 1280, 1520)

/* Reports on P-256, and every other call that uses a secret but does not verify or pair: node.h,
 * coupon.h, pool.h, vault.h, bpv.h, agreement.h, collect.h, and signing in ibs.h. */
#define MOTESEAL_STACK_REPORT MOTESEAL_STACK_FOR(912, 976, 1536, 1920)

/* Verifying, in p256.h and ibs.h. */
#define MOTESEAL_STACK_VERIFY MOTESEAL_STACK_FOR(1664, 1664, 1984, 2432)

/* command.h. */
#define MOTESEAL_STACK_COMMAND MOTESEAL_STACK_FOR(1920, 1984, 2432, 3072)

/* mote.h, with all three services on P-256. */
#if defined(MOTESEAL_SMALL_STACK) && defined(__AVR__)
#define MOTESEAL_STACK_MOTE MOTESEAL_STACK_PLUS(1200)
#else
#define MOTESEAL_STACK_MOTE MOTESEAL_STACK_FOR(2048, 2304, 2560, 3200)
#endif

/* bls12_381.h, with or without a report around the signature. BLS covers bundle.h too. */
#define MOTESEAL_STACK_ZSS MOTESEAL_STACK_FOR(1280, 1344, 1792, 2304)
#define MOTESEAL_STACK_BLS MOTESEAL_STACK_FOR(1728, 2112, 2560, 3072)

/* Signing a report with this image's scheme. The weak schemes have no stated figure. */
#if MOTESEAL_SCHEME == MOTESEAL_BLS_BLS12_381 || MOTESEAL_SCHEME == MOTESEAL_ANY_SCHEME
#define MOTESEAL_STACK_SCHEME MOTESEAL_STACK_BLS
#elif MOTESEAL_SCHEME == MOTESEAL_ZSS_BLS12_381
#define MOTESEAL_STACK_SCHEME MOTESEAL_STACK_ZSS
#else
#define MOTESEAL_STACK_SCHEME MOTESEAL_STACK_REPORT
#endif

/* Enough for every call but those of mote.h that an image with this MOTESEAL_SCHEME can make. */
#define MOTESEAL_STACK_ANY                                                                         \
    (MOTESEAL_STACK_SCHEME > MOTESEAL_STACK_COMMAND ? MOTESEAL_STACK_SCHEME                        \
                                                    : MOTESEAL_STACK_COMMAND)

/* Define this as MOTESEAL_STACK_ANY if the application also verifies, or takes commands. */
#ifndef MOTESEAL_STACK_NEEDED
#define MOTESEAL_STACK_NEEDED MOTESEAL_STACK_SCHEME
#endif

#ifdef MOTESEAL_STACK_SIZE
#if MOTESEAL_STACK_SIZE < MOTESEAL_STACK_NEEDED
#error "MOTESEAL_STACK_SIZE is less than the library needs: see moteseal/stack.h"
#endif
#endif

#endif
