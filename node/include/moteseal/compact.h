/* Signed readings for slow radios: a bare array in COSE_Sign1, whose channels are named in the
 * node's certificate. docs/formats/reports.md gives the format. */
#ifndef MOTESEAL_COMPACT_H
#define MOTESEAL_COMPACT_H

#include "moteseal/report.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_COMPACT_NO_READING (-2147483647L - 1)

/* With any scheme, a buffer is large enough if it has MOTESEAL_COMPACT_OVERHEAD bytes, the size
 * of the nonce, and MOTESEAL_COMPACT_VALUE_MAX for each value. Without a nonce, two values take
 * at most 102 bytes. */
#define MOTESEAL_COMPACT_OVERHEAD 96
#define MOTESEAL_COMPACT_VALUE_MAX 5

/* Takes the next counter value, and writes one signed report of `*size` bytes to `report`.
 *
 * `layout` is the number, from 1 to 2^24 - 1, that the fleet gave this key's list of channels.
 * `values` has one entry for each of them, in order: a number of the channel's steps, or
 * MOTESEAL_COMPACT_NO_READING. `count` is from 1 to MOTESEAL_READINGS_MAX. `time` is in seconds
 * since 1970 UTC, or is null. The other arguments and the failures are as for
 * moteseal_report_sign. */
MOTESEAL_MUST_USE moteseal_status moteseal_compact_sign(moteseal_node *node, uint32_t layout,
                                                        const int32_t *values, size_t count,
                                                        const uint32_t *time, const uint8_t *nonce,
                                                        size_t nonce_size, uint8_t *report,
                                                        size_t capacity, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
