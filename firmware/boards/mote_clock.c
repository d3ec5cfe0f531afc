/* The time of a MICAz or a TelosB, from the few bits that its timer has. */
#include "mote_port.h"

#define STEP_TICKS 128U
#define STEP_MS 125U

static uint16_t ticks;
static uint8_t in_step;
static uint32_t milliseconds; /* of the whole steps */

uint16_t port_ticks(void)
{
    uint16_t passed = (uint16_t)(port_tick_counter() - ticks) & PORT_TICK_MASK;
    ticks += passed;
    for (passed += in_step; passed >= STEP_TICKS; passed -= STEP_TICKS) {
        milliseconds += STEP_MS;
    }
    in_step = (uint8_t)passed;
    return ticks;
}

bool port_set_alarm(uint16_t now, uint16_t wait)
{
    wait = wait < PORT_LONGEST_ALARM ? wait : PORT_LONGEST_ALARM;
    port_compare_at((uint16_t)(now + wait));
    return (uint16_t)(port_ticks() - now) < wait;
}

uint32_t port_milliseconds(void)
{
    port_hold_radio();
    (void)port_ticks();
    const uint32_t now = milliseconds + in_step * STEP_MS / STEP_TICKS;
    port_release_radio();
    return now;
}

/* Only a sink calls this, in the middle of a frame. */
void port_sleep(void)
{
}

/* The fine time counts at most once a microsecond, and this waits up to twice too long. */
void port_wait(void *context, uint16_t microseconds)
{
    (void)context;
    const uint16_t began = port_fine_time();
    while ((uint16_t)(port_fine_time() - began) <= microseconds) {
    }
}
