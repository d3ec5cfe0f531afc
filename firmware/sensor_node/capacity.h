/* The sensor node's capacities. PORT_RAM_SIZE chooses a preset, and -D overrides any one of them.
 *
 *   SENSOR_READINGS     readings in a sample
 *   SENSOR_TEXT_SIZE    their names and units, each with a byte to end it
 *   SENSOR_REPORT_SIZE  a signed report without a nonce
 *   SENSOR_BACKLOG_SIZE bytes for the reports that wait for a gateway, the latest among them
 *   SENSOR_OBSERVERS    CoAP observers
 *   SENSOR_MESSAGE_SIZE a CoAP message or a piece of HTTP; at least 64, or 120 with commands
 *   SENSOR_COUPONS      signatures that are prepared while the node is idle; 0 leaves that out
 *
 * A mote has no coupons unless that is set, or SENSOR_USE_COUPONS asks for the preset's number.
 * They need entropy, which on AVR and MSP430 means PORT_ENTROPY.
 *
 * With SENSOR_COMPACT defined, a mote signs compact reports instead of SenML. A host signs both.
 *
 * With SENSOR_COMMANDS defined, a mote takes commands, as a host always can:
 *
 *   SENSOR_VERBS            bit v is set if the actuator tells verb v from the others
 *   SENSOR_COMMAND_QUEUE    frames that wait to be verified or relayed
 *   SENSOR_COMMAND_KEYS     signers whose keys are cached
 *   SENSOR_COMMAND_SUSPECTS link addresses whose failures are counted
 *   SENSOR_COMMAND_COMB     1 to keep a comb for a frequent signer, in 620 bytes; not if vouched */
#ifndef CAPACITY_H
#define CAPACITY_H

#include "moteseal/backlog.h"
#include "moteseal/scheme.h"

#if !defined(PORT_RAM_SIZE)
#define BY_PRESET(small, tight, mote, host) (host)
#elif PORT_RAM_SIZE < 8192 && defined(SENSOR_COMMANDS) /* verification needs a deep stack */
#define BY_PRESET(small, tight, mote, host) (tight)
#ifdef SENSOR_VOUCHED
#error "the sensor node needs 8 KB of RAM for SENSOR_VOUCHED"
#endif
#elif PORT_RAM_SIZE < 4096 || (PORT_RAM_SIZE < 8192 && MOTESEAL_SCHEME == MOTESEAL_BLS_SS353)
#define BY_PRESET(small, tight, mote, host) (small)
#else
#define BY_PRESET(small, tight, mote, host) (mote)
#endif

#if !defined(PORT_RAM_SIZE)
#define SENSOR_COMPACT 1
#define SENSOR_SENML
#define SENSOR_COMMANDS 1
#define SENSOR_USE_COUPONS 1 /* the native node mixes the system's entropy into each */
#elif !defined(SENSOR_COMPACT)
#define SENSOR_SENML
#elif !defined(SENSOR_READINGS)
#define SENSOR_READINGS 16 /* whose report fits every preset */
#endif

#ifndef SENSOR_READINGS
#define SENSOR_READINGS BY_PRESET(5, 4, 12, 64)
#endif

#ifndef SENSOR_TEXT_SIZE
#define SENSOR_TEXT_SIZE BY_PRESET(60, 48, 192, 4224)
#endif

#ifndef SENSOR_REPORT_SIZE
#define SENSOR_REPORT_SIZE BY_PRESET(236, 224, 448, 5600)
#endif

#ifndef SENSOR_OBSERVERS
#define SENSOR_OBSERVERS BY_PRESET(1, 1, 4, 32)
#endif

#ifndef SENSOR_MESSAGE_SIZE
#define SENSOR_MESSAGE_SIZE BY_PRESET(104, 120, 160, 1152)
#endif

#ifndef SENSOR_VERBS
#ifdef PORT_RAM_SIZE
#define SENSOR_VERBS 1U
#else
#define SENSOR_VERBS 0xffffU /* the native node only shows what it gets */
#endif
#endif

#ifndef SENSOR_COMMAND_QUEUE
#define SENSOR_COMMAND_QUEUE BY_PRESET(2, 2, 4, 16)
#endif

#ifndef SENSOR_COMMAND_KEYS
#define SENSOR_COMMAND_KEYS BY_PRESET(1, 1, 4, 12)
#endif

#ifndef SENSOR_COMMAND_SUSPECTS
#define SENSOR_COMMAND_SUSPECTS BY_PRESET(4, 4, 16, 16)
#endif

#ifndef SENSOR_COMMAND_COMB
#if defined(SENSOR_VOUCHED) || defined(__MSP430__) /* which has no flash left for it */
#define SENSOR_COMMAND_COMB 0
#else
#define SENSOR_COMMAND_COMB BY_PRESET(0, 0, 1, 1)
#endif
#endif

#define SCHEME_HAS_COUPONS(code)                                                                   \
    ((code) == MOTESEAL_ECDSA_P256 || (code) == MOTESEAL_SCHNORR_P256 ||                           \
     (code) == MOTESEAL_ECDSA_SECP160R1 || (code) == MOTESEAL_ECDSA_SECP160K1 ||                   \
     (code) == MOTESEAL_ECDSA_TWS160 || (code) == MOTESEAL_SCHNORR_SECP160K1 ||                    \
     (code) == MOTESEAL_ANY_SCHEME)

#ifndef SENSOR_COUPONS
#if !defined(SENSOR_USE_COUPONS) || !SCHEME_HAS_COUPONS(MOTESEAL_SCHEME)
#define SENSOR_COUPONS 0
#elif defined(__MSP430__) && defined(SENSOR_COMMANDS) /* which leave it no flash */
#define SENSOR_COUPONS 0
#else
#define SENSOR_COUPONS BY_PRESET(0, 0, PORT_RAM_SIZE < 8192 ? 4 : 8, 16)
#endif
#endif

/* The largest report, and some of the RAM that the node and its deepest stack leave. */
#ifndef SENSOR_BACKLOG_SIZE
#if !defined(PORT_RAM_SIZE) /* the native node has no gateway */
#define SPARE_RAM 0
#elif PORT_RAM_SIZE >= 8192
#define SPARE_RAM (PORT_RAM_SIZE / 16)
#elif PORT_RAM_SIZE < 4096 || defined(SENSOR_COMMANDS)
#define SPARE_RAM 0
#else
#define SPARE_RAM 192
#endif
#define SENSOR_BACKLOG_SIZE (MOTESEAL_BACKLOG_OVERHEAD + SENSOR_REPORT_SIZE + SPARE_RAM)
#endif

/* With -DSENSOR_STORE_MILLIFARADS, an ATmega or MSP430 finds its stored energy from its supply's
 * voltage. Below this one it could not write its storage. */
#ifndef SENSOR_EMPTY_MILLIVOLTS
#define SENSOR_EMPTY_MILLIVOLTS 2700U
#endif

/* Stored energies, as in moteseal/harvest.h. */
#ifndef SENSOR_RESERVE_MICROJOULES
#define SENSOR_RESERVE_MICROJOULES 100000UL
#endif

#ifndef SENSOR_START_MICROJOULES
#define SENSOR_START_MICROJOULES (2 * SENSOR_RESERVE_MICROJOULES)
#endif

#ifndef SENSOR_SURPLUS_MICROJOULES
#define SENSOR_SURPLUS_MICROJOULES (10 * SENSOR_RESERVE_MICROJOULES)
#endif

/* On a mote alone: the native node takes it as an argument. */
#ifndef SENSOR_NONCE_INTERVAL_MS
#if MOTESEAL_SCHEME == MOTESEAL_BLS_BLS12_381
#define SENSOR_NONCE_INTERVAL_MS 30000 /* at 8 MHz, the signature alone takes about ten seconds */
#else
#define SENSOR_NONCE_INTERVAL_MS 10000
#endif
#endif

#endif
