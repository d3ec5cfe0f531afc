/* The half of the sleeping link that runs in an interrupt. As in Dunkels's "The ContikiMAC Radio
 * Duty Cycling Protocol", a frame is repeated until its receiver wakes, and the acknowledgement
 * tells the sender when to begin next time. */
#include "wakes.h"

#include "../mesh/frames.h"

#define PERIOD ((unsigned)MOTESEAL_RADIO_PERIOD)
#define START ((unsigned)MOTESEAL_RADIO_START_TICKS)

/* In ticks. */
#define LONGEST_PERIOD (PERIOD + 64U)
#define DOUBT_MAX (PERIOD * 3 / 8) /* beyond which a search costs no more */
#define LONGEST_COPY 5U
#define SEQUEL 24U /* between two frames of a burst, for each end to compute a code */
#define LATENESS 1U

#define BURST_MAX 8U
#define DEFERRALS 2U
#define BROADCAST_DEFERRALS 24U /* nobody tries a broadcast again */
#define MISSES_TO_DISTRUST 3U
#define MISSES_TO_SEARCH 6U

/* In wakes. */
#define WATCH_AT_FIRST 64U
#define WATCH_TO_TRUST 1024U
#define WATCH_MAX 2048U

#define SKEW_MAX 7400 /* 110 ppm */

/* Beacons, and searches that find nobody, take a second each. Replayed frames could provoke any
 * number, so they are rationed: one more for every 256 wakes. */
#define RATIONS_FOR_SEARCHES 16U

static bool is_before(uint16_t tick, uint16_t other)
{
    return (uint16_t)(tick - other) >> 15 != 0;
}

/* Below `limit`, which is a power of two. */
static uint16_t draw(moteseal_radio *radio, uint16_t limit)
{
    uint16_t state = radio->chance;
    state ^= (uint16_t)(state << 7);
    state ^= state >> 9;
    state ^= (uint16_t)(state << 8);
    radio->chance = state;
    return (uint16_t)(state & (limit - 1U));
}

/* The receiver's entry, or else the one that it would replace. */
static moteseal_radio_peer *find_peer(moteseal_radio *radio)
{
    moteseal_radio_peer *oldest = radio->peers;
    for (moteseal_radio_peer *peer = oldest; peer < &radio->peers[MOTESEAL_RADIO_PEERS]; peer++) {
        if (peer->address == radio->to) {
            return peer;
        }
        if (peer->age > oldest->age) {
            oldest = peer;
        }
    }
    return oldest;
}

/* Neighbours' periods differ, so that no two wakes stay in each other's way. */
static uint16_t period_of(uint16_t address)
{
    return (uint16_t)(LONGEST_PERIOD - (uint8_t)(address * 156U) / 2U);
}

static uint16_t wake_of(const moteseal_radio_peer *peer)
{
    return (uint16_t)(peer->wake >> 16);
}

/* Moves the peer's wake on to the last one that is not after the tick. */
static void follow(moteseal_radio_peer *peer, uint16_t tick)
{
    const uint16_t period = period_of(peer->address);
    while (!is_before(tick, (uint16_t)(wake_of(peer) + period))) {
        peer->wake += ((uint32_t)period << 16) + (uint32_t)peer->skew;
    }
}

/* How far the receiver's wake may be from where it is expected. Two clocks part by up to 100 ppm. A
 * skew that is known leaves 15 ppm for changes of temperature, and one that is wrong leaves 200. */
static uint16_t doubt_of(const moteseal_radio *radio, const moteseal_radio_peer *peer)
{
    if (peer->address != radio->to || peer->misses >= MISSES_TO_SEARCH) {
        return PERIOD;
    }
    if (peer->misses == 0) {
        return (uint16_t)(peer->age / (peer->watched >= WATCH_TO_TRUST ? 64U : 8U) + 1U);
    }
    return (uint16_t)(peer->age / (peer->misses < MISSES_TO_DISTRUST ? 32U : 4U) + LONGEST_COPY +
                      1U);
}

/* The receiver woke during the copy before the one that it acknowledged. The skew is the mean error
 * over the time watched, of which only the last part counts. */
static void learn(const moteseal_radio *radio, moteseal_radio_peer *peer)
{
    uint16_t wake = radio->earlier_copy_at;
    if (radio->train > PERIOD) {
        *peer = (moteseal_radio_peer){.address = radio->to, .watched = WATCH_AT_FIRST};
    } else {
        follow(peer, (uint16_t)(wake + PERIOD / 2));
        const uint16_t latest = (uint16_t)(wake_of(peer) + doubt_of(radio, peer) + 1U);
        wake = is_before(latest, wake) ? latest : wake; /* or else a copy was lost */
        peer->watched =
            (uint16_t)(peer->age + (peer->watched < WATCH_MAX ? peer->watched : WATCH_MAX));
        const int32_t error = (int16_t)(wake - wake_of(peer));
        const int32_t skew = peer->skew + error * (int16_t)(UINT16_MAX / peer->watched);
        peer->skew = (int16_t)(skew > SKEW_MAX ? SKEW_MAX : skew < -SKEW_MAX ? -SKEW_MAX : skew);
    }
    peer->wake = (uint32_t)wake << 16 | 0x8000U;
    peer->age = 0;
    peer->misses = 0;
}

static void finish(moteseal_radio *radio, uint8_t outcome)
{
    radio->sending = outcome;
    radio->wants_poll = true;
}

static void plan(moteseal_radio *radio, uint16_t tick)
{
    const moteseal_radio_peer *peer = find_peer(radio);
    const uint16_t doubt = doubt_of(radio, peer);
    uint16_t at = (uint16_t)(tick + START + 1);
    radio->sending = SENDING_PLANNED;
    /* The wake may be a copy later than it seemed. One more must follow, and one may be lost. */
    radio->train = (uint16_t)(LONGEST_COPY + 3U + radio->frame_size / 16U);
    radio->follows =
        radio->follows && radio->to == radio->last_to && (uint16_t)(radio->send_at - at) < SEQUEL;
    if (radio->follows) {
        radio->train = 2;
        return;
    }
    if (radio->to_sink) {
        at += draw(radio, radio->deferrals > 0 ? PERIOD / 2 : 1);
    } else if (doubt >= DOUBT_MAX) {
        at += draw(radio, PERIOD / 2);
        radio->train += LONGEST_PERIOD;
        if (radio->rations < (radio->to != MOTESEAL_EVERYONE ? 1
                              : radio->is_beacon             ? RATIONS_FOR_SEARCHES
                                                             : 0)) {
            finish(radio, SENDING_FAILED);
        }
    } else {
        const uint16_t period = period_of(radio->to);
        uint16_t wake = (uint16_t)(wake_of(peer) - doubt - 1U);
        while (is_before(wake, at)) {
            wake += period;
        }
        at = wake;
        radio->train += (uint16_t)(2 * doubt);
    }
    radio->send_at = at;
}

/* An acknowledgement of the first copy shows only that the receiver was awake already. */
static void end_train(moteseal_radio *radio, bool arrived, uint16_t tick)
{
    moteseal_radio_peer *peer = find_peer(radio);
    if (arrived && !radio->follows && !radio->to_sink && radio->doing == DOING_REPEAT) {
        learn(radio, peer);
    } else if (!arrived && !radio->follows && peer->address == radio->to) {
        peer->misses =
            peer->misses < MISSES_TO_SEARCH ? (uint8_t)(peer->misses + 1) : MISSES_TO_DISTRUST;
    }
    if (!arrived && radio->train > PERIOD && (radio->to != MOTESEAL_EVERYONE || radio->is_beacon)) {
        radio->rations--;
    }
    radio->follows = arrived && (radio->frame[0] & FRAME_PENDING) != 0;
    radio->last_to = radio->to;
    radio->send_at = (uint16_t)(tick + SEQUEL + 1);
    finish(radio, arrived ? SENDING_ARRIVED : SENDING_FAILED);
}

static void defer(moteseal_radio *radio)
{
    radio->follows = false;
    radio->sending = SENDING_NEW;
    if (++radio->deferrals >= (radio->to == MOTESEAL_EVERYONE ? BROADCAST_DEFERRALS : DEFERRALS)) {
        finish(radio, SENDING_FAILED);
    }
}

/* The frame is not yet known to be authentic, so it can ask for no more than one short burst. */
static void take_frame(moteseal_radio *radio, uint16_t tick)
{
    radio->expects =
        (radio->inbox[0] & FRAME_PENDING) != 0 && !radio->is_sink && ++radio->burst < BURST_MAX;
    radio->expect_at = (uint16_t)(tick + SEQUEL);
    radio->has_frame = true;
    radio->wants_poll = true;
}

static uint8_t begin_train(moteseal_radio *radio, uint16_t tick)
{
    radio->send_at = radio->copy_at = tick;
    return DOING_SEND;
}

/* Gives what follows at once from the last order, or DOING_SLEEP. */
static uint8_t conclude(moteseal_radio *radio, bool yes, uint16_t tick)
{
    const uint8_t done = radio->doing;
    if (done == DOING_SNIFF) {
        return yes ? DOING_RECEIVE : DOING_SLEEP;
    }
    if (done == DOING_ASSESS) {
        if (!yes) {
            return begin_train(radio, tick);
        }
        defer(radio);
    } else if (done == DOING_SEND || done == DOING_REPEAT) {
        if (!yes && (uint16_t)(tick - radio->send_at) < radio->train) {
            radio->earlier_copy_at = radio->copy_at;
            radio->copy_at = tick;
            return DOING_REPEAT;
        }
        end_train(radio, yes && radio->to != MOTESEAL_EVERYONE, tick);
    } else if (yes && done != DOING_SLEEP) {
        take_frame(radio, tick);
    }
    return DOING_SLEEP;
}

/* Whether the tick has come. If not, the radio will wait no longer than until it does. */
static bool is_due(moteseal_radio *radio, uint16_t at, uint16_t tick)
{
    if (!is_before(tick, at)) {
        return true;
    }
    if (is_before(at, radio->until)) {
        radio->until = at;
    }
    return false;
}

static bool is_late(uint16_t at, uint16_t tick)
{
    return is_before((uint16_t)(at + LATENESS), tick);
}

static void count_wake(moteseal_radio *radio, uint16_t tick)
{
    radio->wake += period_of(radio->address);
    radio->burst = 0;
    if (++radio->wakes == 0 && radio->rations < RATIONS_MAX) {
        radio->rations++;
    }
    for (moteseal_radio_peer *peer = radio->peers; peer < &radio->peers[MOTESEAL_RADIO_PEERS];
         peer++) {
        if (peer->age < AGE_MAX) {
            peer->age++;
            follow(peer, tick);
        }
    }
}

static uint8_t choose(moteseal_radio *radio, uint16_t tick)
{
    bool wakes = false;
    while (!is_before(tick, radio->wake)) {
        wakes = !is_late(radio->wake, tick);
        count_wake(radio, tick);
    }
    radio->until = radio->wake;
    if (radio->sending == SENDING_PLANNED && is_late(radio->send_at, tick)) {
        defer(radio);
    }
    if (radio->sending == SENDING_NEW) {
        plan(radio, tick);
    }
    if (radio->expects && is_due(radio, radio->expect_at, tick)) {
        radio->expects = false;
        if (!radio->has_frame) {
            return DOING_EXPECT;
        }
    }
    if (wakes && !radio->has_frame && !radio->is_sink) {
        return DOING_SNIFF;
    }
    if (radio->sending == SENDING_PLANNED && is_due(radio, radio->send_at, tick)) {
        return radio->follows ? begin_train(radio, tick) : DOING_ASSESS;
    }
    return radio->is_sink && !radio->has_frame ? DOING_WATCH : DOING_SLEEP;
}

moteseal_radio_order moteseal_radio_step(moteseal_radio *radio, bool yes, uint16_t tick)
{
    radio->wants_step = false;
    uint8_t next = conclude(radio, yes, tick);
    if (next == DOING_SLEEP) {
        next = choose(radio, tick);
    }
    radio->doing = next;
    return next == DOING_ASSESS ? MOTESEAL_RADIO_SNIFF : (moteseal_radio_order)next;
}
