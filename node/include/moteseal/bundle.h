/* Several BLS reports under one signature, as a relay makes them. See docs/firmware/reports.md. */
#ifndef MOTESEAL_BUNDLE_H
#define MOTESEAL_BUNDLE_H

#include "moteseal/board.h"
#include "moteseal/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a station takes in one message. */
#define MOTESEAL_BUNDLE_SIZE_MAX 16384
#define MOTESEAL_BUNDLE_REPORTS_MAX 256

/* Adds `message`, a report or another bundle, to the `*size` bytes at `bundle`. To start a bundle,
 * set `*size` to 0. It grows by at most `message_size`. The message needs no trust, and must not
 * overlap the buffer. `board` supplies the yield hook and may be null.
 *
 *   MOTESEAL_BAD_INPUT        either is malformed, a report is in both, or the signatures cancel
 *   MOTESEAL_WRONG_SCHEME     either is not signed with BLS on this curve
 *   MOTESEAL_UNKNOWN_VERSION  either is a bundle in a newer format
 *   MOTESEAL_NO_ROOM          the result would exceed `capacity`, or one of the limits above
 *
 * A failed call changes nothing. Nothing is verified: one forged report spoils the whole bundle. */
MOTESEAL_MUST_USE moteseal_status moteseal_bundle_add_bls12_381(uint8_t *bundle, size_t *size,
                                                                size_t capacity,
                                                                const uint8_t *message,
                                                                size_t message_size,
                                                                const moteseal_board *board);

#ifdef MOTESEAL_INSECURE
/* The same on the weak curves. */
MOTESEAL_MUST_USE moteseal_status moteseal_bundle_add_bn158(uint8_t *bundle, size_t *size,
                                                            size_t capacity, const uint8_t *message,
                                                            size_t message_size,
                                                            const moteseal_board *board);
MOTESEAL_MUST_USE moteseal_status moteseal_bundle_add_ss353(uint8_t *bundle, size_t *size,
                                                            size_t capacity, const uint8_t *message,
                                                            size_t message_size,
                                                            const moteseal_board *board);
#endif

#ifdef __cplusplus
}
#endif

#endif
