/* Build settings, and what follows from them and from the target. Assembly includes this too. */
#ifndef MOTESEAL_CONFIG_H
#define MOTESEAL_CONFIG_H

/* Define MOTESEAL_PORTABLE to build without assembly. */
#if !defined(MOTESEAL_PORTABLE) && defined(__AVR_HAVE_MUL__)
#define MOTESEAL_KERNELS_AVR
#endif
#if !defined(MOTESEAL_PORTABLE) && defined(__ARM_ARCH_6M__) && defined(__ARMEL__)
#define MOTESEAL_KERNELS_ARMV6M
#endif
#if !defined(MOTESEAL_PORTABLE) && defined(__ARM_ARCH_7EM__) && defined(__ARMEL__)
#define MOTESEAL_KERNELS_ARMV7EM
#endif
/* Define this yourself for another MSP430 that has 16-bit pointers and a multiplier at 0x130. */
#if !defined(MOTESEAL_PORTABLE) && defined(__MSP430F1611__)
#define MOTESEAL_KERNELS_MSP430
#endif

/* Each curve's generated header says where its field has kernels. */
#if defined(MOTESEAL_KERNELS_AVR) || defined(MOTESEAL_KERNELS_MSP430)
#define MOTESEAL_LIMB_KERNELS
#define MOTESEAL_BINARY_KERNELS
#endif
#if defined(MOTESEAL_KERNELS_AVR) || defined(MOTESEAL_KERNELS_MSP430) ||                           \
    defined(MOTESEAL_KERNELS_ARMV6M) || defined(MOTESEAL_KERNELS_ARMV7EM)
#define MOTESEAL_DIVSTEP_KERNELS
#define MOTESEAL_SHA256_KERNEL
#endif

/* Tests override this, to run a small processor's arithmetic on the host. */
#ifndef MOTESEAL_LIMB_BITS
#ifdef __AVR__
#define MOTESEAL_LIMB_BITS 8
#elif defined(__MSP430__)
#define MOTESEAL_LIMB_BITS 16
#else
#define MOTESEAL_LIMB_BITS 32
#endif
#endif

/* Thumb-1 has no 64-bit product, and the compiler's routine for one branches on its operands. */
#if defined(__thumb__) && !defined(__thumb2__)
#define MOTESEAL_NARROW_PRODUCT
#endif

/* A secret may choose a table's row only where there is no cache. Elsewhere every row is read.
 * ARMv6-M cores have none, but a chip may put one before its flash, so the user must say. */
#if !defined(MOTESEAL_SCAN_TABLES) && !defined(__AVR__) && !defined(__MSP430__) &&                 \
    !(defined(__ARM_ARCH_6M__) && defined(MOTESEAL_NO_FLASH_CACHE))
#define MOTESEAL_SCAN_TABLES
#endif

/* These kernels are C, and work on pairs of limbs. */
#if !defined(MOTESEAL_PORTABLE) && defined(__SIZEOF_INT128__) && MOTESEAL_LIMB_BITS == 32
#define MOTESEAL_KERNELS_64
#endif

/* Flash against speed, from 1 (smallest) to 4 (largest tables). */
#ifndef MOTESEAL_SPEED
#if defined(__AVR_HAVE_ELPM__)
#define MOTESEAL_SPEED 4
#elif defined(__AVR__)
#define MOTESEAL_SPEED 2
#else
#define MOTESEAL_SPEED 3
#endif
#endif
#if MOTESEAL_SPEED < 1 || MOTESEAL_SPEED > 4
#error "MOTESEAL_SPEED must be 1, 2, 3 or 4"
#endif

#endif
