#include "coupons.h"

#include "hardware.h"

#if SENSOR_COUPONS

#if (defined(__AVR__) || defined(__MSP430__)) && !defined(PORT_ENTROPY)
#error "coupons need entropy, which this chip lacks: name your source with -DPORT_ENTROPY=FUNCTION"
#endif

#define STEP_MICROJOULES 2000 /* over three times the longest step on an ATmega128 */

void coupons_start(sensor_coupons *self, moteseal_node *node, bool wanted)
{
    size_t capacity = wanted ? SENSOR_COUPONS : 0;
    if (moteseal_pool_start(&self->pool, node, self->slots, capacity) == MOTESEAL_OK) {
        self->capacity = capacity; /* or else it stays 0, and the node signs without coupons */
    }
#ifndef SENSOR_STORE_MILLIFARADS
    self->stored_microjoules = UINT32_MAX;
#endif
    self->policy.reserve = SENSOR_RESERVE_MICROJOULES;
    self->policy.step_cost = STEP_MICROJOULES;
    self->policy.start = SENSOR_START_MICROJOULES;
    self->policy.surplus = SENSOR_SURPLUS_MICROJOULES;
    self->policy.low_level = SENSOR_COUPONS / 2;
}

void coupons_report_energy(sensor_coupons *self, uint32_t stored_microjoules)
{
    self->stored_microjoules = stored_microjoules;
    self->watched = true;
}

#ifdef SENSOR_STORE_MILLIFARADS
#include "../boards/port.h"

#define GAUGE_INTERVAL_MS 1000U

/* Only while the pool has room, since the gauge draws current. A full pool forgets the reading. */
static void follow_supply(sensor_coupons *self)
{
    const uint32_t passed_ms = port_milliseconds() - self->gauged_ms;
    if (self->is_gauging && passed_ms > 2 * PORT_GAUGE_MS) {
        self->is_gauging = false;
        self->stored_microjoules = moteseal_harvest_stored(
            port_millivolts(), SENSOR_EMPTY_MILLIVOLTS, SENSOR_STORE_MILLIFARADS);
    } else if (passed_ms >= GAUGE_INTERVAL_MS) {
        self->is_gauging = !moteseal_pool_is_full(&self->pool);
        self->gauged_ms += passed_ms;
        if (self->is_gauging) {
            port_start_gauge();
        } else {
            self->stored_microjoules = 0;
        }
    }
}
#endif

static bool should_fill(sensor_coupons *self)
{
#ifdef SENSOR_STORE_MILLIFARADS
    follow_supply(self);
#endif
    return self->has_signed && self->status == MOTESEAL_OK &&
           moteseal_harvest_should_fill(&self->policy, self->stored_microjoules,
                                        moteseal_pool_count(&self->pool), (uint32_t)self->capacity);
}

bool coupons_step(sensor_coupons *self)
{
    if (should_fill(self)) {
        meter_start();
        self->status = moteseal_pool_fill_step(&self->pool);
        if (self->watched) { /* measurements that nobody reads would pile up */
            meter_stop();
        }
        return true;
    }
    if (self->watched) {
        self->watched = false;
        show_coupons(self->status, moteseal_pool_count(&self->pool));
    }
    return false;
}

#endif
