/* The one list of suites that a node can sign reports with. A switch over it costs an image with
 * one MOTESEAL_SCHEME nothing, since the compiler keeps only that case. */
#ifndef MOTESEAL_SUITES_H
#define MOTESEAL_SUITES_H

#include "moteseal/bls12_381.h"
#include "moteseal/bn158.h"
#include "moteseal/p256.h"
#include "moteseal/scheme.h"
#include "moteseal/secp160k1.h"
#include "moteseal/secp160r1.h"
#include "moteseal/sect163k1.h"
#include "moteseal/ss353.h"
#include "moteseal/tws160.h"

/* A row has a suite's code, the NAME in its functions, and the size of its signature. It expands
 * through one of the caller's three macros, by what the suite offers:
 *
 *   DIGEST   moteseal_NAME_sign_digest
 *   COUPONS  that, and the calls of coupon_steps.h
 *   HASHED   moteseal_NAME_sign_hashed, which goes on hashing where the message ends */
#define MOTESEAL_SUITES(DIGEST, COUPONS, HASHED)                                                   \
    COUPONS(MOTESEAL_ECDSA_P256, p256_ecdsa, MOTESEAL_P256_SIGNATURE_SIZE)                         \
    COUPONS(MOTESEAL_SCHNORR_P256, p256_schnorr, MOTESEAL_P256_SCHNORR_SIZE)                       \
    HASHED(MOTESEAL_BLS_BLS12_381, bls12_381_bls, MOTESEAL_BLS12_381_SIGNATURE_SIZE)               \
    DIGEST(MOTESEAL_ZSS_BLS12_381, bls12_381_zss, MOTESEAL_BLS12_381_SIGNATURE_SIZE)               \
    MOTESEAL_WEAK_SUITES(DIGEST, COUPONS, HASHED)

#ifdef MOTESEAL_INSECURE
#define MOTESEAL_WEAK_SUITES(DIGEST, COUPONS, HASHED)                                              \
    COUPONS(MOTESEAL_ECDSA_SECP160R1, secp160r1_ecdsa, MOTESEAL_SECP160R1_SIGNATURE_SIZE)          \
    COUPONS(MOTESEAL_ECDSA_SECP160K1, secp160k1_ecdsa, MOTESEAL_SECP160K1_SIGNATURE_SIZE)          \
    COUPONS(MOTESEAL_ECDSA_TWS160, tws160_ecdsa, MOTESEAL_TWS160_SIGNATURE_SIZE)                   \
    DIGEST(MOTESEAL_ECDSA_SECT163K1, sect163k1_ecdsa, MOTESEAL_SECT163K1_SIGNATURE_SIZE)           \
    COUPONS(MOTESEAL_SCHNORR_SECP160K1, secp160k1_schnorr, MOTESEAL_SECP160K1_SCHNORR_SIZE)        \
    DIGEST(MOTESEAL_SCHNORR_SECT163K1, sect163k1_schnorr, MOTESEAL_SECT163K1_SCHNORR_SIZE)         \
    HASHED(MOTESEAL_BLS_BN158, bn158_bls, MOTESEAL_BN158_SIGNATURE_SIZE)                           \
    DIGEST(MOTESEAL_ZSS_BN158, bn158_zss, MOTESEAL_BN158_SIGNATURE_SIZE)                           \
    HASHED(MOTESEAL_BLS_SS353, ss353_bls, MOTESEAL_SS353_SIGNATURE_SIZE)                           \
    DIGEST(MOTESEAL_ZSS_SS353, ss353_zss, MOTESEAL_SS353_SIGNATURE_SIZE)
#else
#define MOTESEAL_WEAK_SUITES(DIGEST, COUPONS, HASHED)
#endif

/* For the rows that a switch leaves to its default. */
#define MOTESEAL_NO_CASE(code, name, size)

#endif
