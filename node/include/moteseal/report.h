/* Signed readings: SenML CBOR in COSE_Sign1. docs/formats/reports.md gives the format. */
#ifndef MOTESEAL_REPORT_H
#define MOTESEAL_REPORT_H

#include "moteseal/node.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_READINGS_MAX 255
#define MOTESEAL_UNIT_MAX 32
#define MOTESEAL_NONCE_MAX 32

/* A buffer is always large enough if it has MOTESEAL_REPORT_OVERHEAD bytes, the length of the
 * node's name, the size of the nonce, and for each reading MOTESEAL_READING_OVERHEAD bytes and
 * the lengths of its name and unit. That holds for every scheme; most reports are much smaller. */
#define MOTESEAL_REPORT_OVERHEAD 121
#define MOTESEAL_READING_OVERHEAD 21

/* The value is mantissa * 10^exponent: 21.50 is 2150 and -2. */
typedef struct moteseal_reading {
    const char *name; /* see MOTESEAL_NAME_MAX */
    const char *unit; /* null, or printable ASCII without spaces, such as "Cel" or "%RH" */
    int64_t mantissa;
    int8_t exponent;
} moteseal_reading;

/* Takes the next counter value, and writes one signed report of `*size` bytes to `report`.
 *
 * `count` may be 0. `time` is in microseconds since 1970 UTC, within the years 1 to 9999, or is
 * null on a node without a clock. `nonce_size` is 0 unless a client sent a nonce. No input may
 * overlap `report`.
 *
 *   MOTESEAL_BAD_INPUT  a name, unit, time, nonce or count is outside its limits
 *   MOTESEAL_NO_ROOM    `capacity` is too small; `*size` is what is needed
 *
 * These two leave `report` and the counter as they were. The call also fails as
 * moteseal_node_take_counter does, and with MOTESEAL_BAD_KEY; `report` is then of no use. Every
 * failure but MOTESEAL_NO_ROOM sets `*size` to 0. */
MOTESEAL_MUST_USE moteseal_status moteseal_report_sign(
    moteseal_node *node, const moteseal_reading *readings, size_t count, const int64_t *time,
    const uint8_t *nonce, size_t nonce_size, uint8_t *report, size_t capacity, size_t *size);

#ifdef __cplusplus
}
#endif

#endif
