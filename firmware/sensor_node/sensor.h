/* The sensor node without its transport: signs the probe's samples, and serves them as `web`. */
#ifndef SENSOR_H
#define SENSOR_H

#include "clock.h"
#include "coupons.h"
#include "moteseal/web.h"
#include "sample.h"

/* A nonce adds its bytes and 6 of encoding, and by then the counter may have grown by 4. */
#define SENSOR_FRESH_REPORT_SIZE (SENSOR_REPORT_SIZE + MOTESEAL_NONCE_MAX + 6 + 4)

/* For a function with a large buffer, which must not be on the stack while its caller signs. */
#define SENSOR_OWN_FRAME __attribute__((noinline))

typedef struct sensor {
    moteseal_node node;
    moteseal_web web;
    moteseal_web_observer observers[SENSOR_OBSERVERS];
    sample latest;
    uint8_t report[SENSOR_REPORT_SIZE];
    uint8_t fresh_report[SENSOR_FRESH_REPORT_SIZE];
#ifdef SENSOR_COMMANDS
    sensor_clock clock;
#endif
#if SENSOR_COUPONS
    sensor_coupons coupons;
#endif
} sensor;

/* Sends the probe a greeting: the node's status in one byte, then SENSOR_READINGS,
 * SENSOR_TEXT_SIZE, SENSOR_REPORT_SIZE and, unless it is 0, SENSOR_COUPONS in two each. A node that
 * fails to start has no report, and tells clients so. */
void sensor_start(sensor *self, const moteseal_board *board, uint32_t nonce_interval_ms);

/* Reads a sample from the probe, signs and publishes it, and answers with a status and, in two
 * bytes, the size that its report has or would need. A sample that is refused changes nothing.
 * A reading of the energy gauge is answered later, by coupons_step. */
void sensor_take_sample(sensor *self);

/* Adds a big-endian number to the probe's next message. */
void sensor_write_pair(uint16_t value);

#endif
