/* moteseal/radio.h on a CC2420. An interrupt carries out the link's orders, and the processor
 * sleeps whenever the program waits. */
#include "../../boards/cc2420.h"
#include "../../boards/mote_port.h"
#include "devices.h"
#include "radio.h"
#include "requests.h"

#define LONGEST_WAIT 0x7000U /* in ticks */
#define GAUGE_SHIFT 16       /* the battery is read each 2^16 ms */
#define EMPTY_MV 2440U       /* for the routes. It counts as full from 2.95 V */

static moteseal_radio link;
static uint8_t order; /* the latest */
static bool is_running;

static uint16_t wait_until;
static volatile bool is_waiting;

/* Gives for how many ticks the link has no more to do. */
static int16_t obey_waiting(uint16_t now)
{
    const int16_t left = (int16_t)(is_running ? link.until - now : LONGEST_WAIT);
    if (link.wants_step || left <= 0) {
        return 0;
    }
    if (order == MOTESEAL_RADIO_SLEEP) {
        return cc2420_sleep(left);
    }
    cc2420_listen(&link);
    return left;
}

/* The alarm also ends the program's wait. False if its time has passed already. */
static bool set_alarm(uint16_t now, int16_t ticks)
{
    const int16_t left = (int16_t)(wait_until - now);
    if (left <= 0) {
        is_waiting = false;
    }
    return port_set_alarm(now, (uint16_t)(is_waiting && left < ticks ? left : ticks));
}

void port_on_alarm(void)
{
    for (;;) {
        bool yes = PORT_IS_SINK && order == MOTESEAL_RADIO_WATCH && cc2420_take(&link);
        if (order > MOTESEAL_RADIO_WATCH) {
            yes = cc2420_obey(&link, (moteseal_radio_order)order);
        } else if (!yes) {
            const uint16_t now = port_ticks();
            const int16_t ticks = obey_waiting(now);
            if (ticks > 0 && set_alarm(now, ticks)) {
                return;
            }
            if (ticks > 0) {
                continue;
            }
        }
        order = (uint8_t)moteseal_radio_step(&link, yes, port_ticks());
    }
}

/* Steps if the link wants that, and begins a wait of so many ticks. */
static void attend(uint16_t ticks)
{
    port_hold_radio();
    wait_until = (uint16_t)(port_ticks() + ticks);
    is_waiting = true;
    port_on_alarm();
    port_release_radio();
}

static void sleep(uint16_t ticks, bool ends_early)
{
    attend(ticks);
    port_disable_interrupts();
    while (is_waiting && !(ends_early && (link.wants_poll || port_has_input()))) {
        port_await_interrupt(cc2420_is_off());
    }
    port_enable_interrupts();
}

void radio_start(moteseal_mote *mote)
{
    port_hold_radio();
    moteseal_radio_start(&link, mote, port_ticks());
    is_running = link.wants_step = true;
    attend(0);
}

moteseal_status radio_poll(moteseal_mote *mote, moteseal_action *action)
{
    const moteseal_status status = moteseal_radio_poll(&link, mote, clock_now(), action);
    if (link.wants_step) {
        attend(0);
    }
    return status;
}

/* The processor's clock drifts with the supply and the temperature. */
static bool look_after_board(moteseal_mote *mote)
{
    static uint8_t next_time;
    const uint8_t time = (uint8_t)(clock_now() >> GAUGE_SHIFT);
    if ((uint8_t)(time + 1) == next_time) {
        return false;
    }
    next_time = (uint8_t)(time + 1);
    port_tune_clock();
    if (!PORT_IS_SINK) {
        port_start_gauge();
        sleep(PORT_GAUGE_MS + 1, false);
        const uint16_t millivolts = port_millivolts();
        const uint16_t energy = millivolts > EMPTY_MV ? (millivolts - EMPTY_MV) / 2 : 0;
        moteseal_mote_set_battery(mote, millivolts);
        moteseal_mote_set_energy(mote, energy < UINT8_MAX ? (uint8_t)energy : UINT8_MAX);
    }
    return true;
}

static void serve_line(void)
{
    uint8_t payload[MOTESEAL_MESSAGE_MAX];
    moteseal_link_frame frame;
    while (request_read(0, payload, &frame)) {
        request_serve(&frame, payload);
    }
}

/* A tick is 2.3% short of a millisecond. The next poll gives the little that this leaves. */
void radio_wait(moteseal_mote *mote, uint32_t wait_ms)
{
    const uint16_t ms = wait_ms < LONGEST_WAIT ? (uint16_t)wait_ms : LONGEST_WAIT;
    if (ms > 0 && !look_after_board(mote)) {
        sleep((uint16_t)(ms + ms / 32 - ms / 128 + ms / 2048 + 1), true);
    }
    if (PORT_IS_SINK) {
        serve_line();
    }
}

void radio_rest(moteseal_mote *mote)
{
    port_hold_radio();
    is_running = link.wants_step = link.wants_poll = false;
    order = MOTESEAL_RADIO_SLEEP;
    for (const uint32_t began_ms = clock_now(); clock_now() - began_ms < REST_MS;) {
        radio_wait(mote, REST_MS / 4);
    }
}
