/* Makes coupons while the sensor node is idle, as far as its stored energy allows. */
#ifndef COUPONS_H
#define COUPONS_H

#include "capacity.h"
#include "moteseal/harvest.h"
#include "moteseal/pool.h"

#if SENSOR_COUPONS

/* Start with all zeros. */
typedef struct sensor_coupons {
    moteseal_pool pool;
    moteseal_coupon slots[SENSOR_COUPONS];
    size_t capacity;
    moteseal_harvest policy;
    uint32_t stored_microjoules; /* a board with a gauge keeps this up to date */
    moteseal_status status;      /* after a failure, no step is tried until the next start */
    /* The pool mixes what it has signed into its nonces. That is a second defence, should
     * one export be flashed twice to a board whose entropy has failed. */
    bool has_signed;
    bool watched; /* the gauge was read, and its answer is due */
#ifdef SENSOR_STORE_MILLIFARADS
    bool is_gauging;
    uint32_t gauged_ms;
#endif
} sensor_coupons;

/* Follows sensor_start. Unless coupons are `wanted`, the pool stays empty. Energy is plentiful
 * until it is reported, unless the node follows its own supply. */
void coupons_start(sensor_coupons *self, moteseal_node *node, bool wanted);

void coupons_report_energy(sensor_coupons *self, uint32_t stored_microjoules);

/* Takes one short step, or returns false if the node may as well sleep. */
bool coupons_step(sensor_coupons *self);

#endif

#endif
