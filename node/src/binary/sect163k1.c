/* Verifying uses the Frobenius map, but signing uses the comb. On the ATmega128 at its default
 * speed, a tau-adic comb would save about 165,000 cycles by count (126M + 144S against 164M +
 * 110S), spend about 140,000 on conversion, and need a new proof that no addition is exceptional.
 * It would be faster at speeds 1 and 2, which double more often. */
#include "moteseal/sect163k1.h"

#ifdef MOTESEAL_INSECURE

#define CURVE(name) moteseal_sect163k1_##name

/* The multiplier's table takes more stack than a prime field needs. */
#if defined(__AVR__) || defined(__MSP430__)
#define SECRET_STACK 708
#endif

#include "generated/sect163k1.h"

#include "field.inc"
#include "group.inc"
#include "koblitz.inc"

#include "../curve/scalar.inc"

#include "../curve/comb.inc"
#include "frobenius.inc"
#include "signing_group.inc"

#include "../sign/nonce.inc"
#include "../sign/public_key.inc"

#include "../sign/ecdsa_sign.inc"
#include "../sign/ecdsa_verify.inc"
#include "../sign/schnorr.inc"

#endif
