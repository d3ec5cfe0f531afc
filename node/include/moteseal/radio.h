/* The sleeping link: moteseal/mote.h on a bare IEEE 802.15.4 radio that is nearly always off. It
 * does no I/O. docs/formats/radio.md has the rules.
 *
 * It has two halves. The application calls moteseal_radio_poll in place of moteseal_mote_poll,
 * _receive and _sent. A timer interrupt calls moteseal_radio_step, and carries out each order with
 * the radio, until one says to wait. So frames come and go while the mote verifies a signature.
 *
 * A *tick* is 1/1024 s, within 50 ppm, from any origin. The radio filters frames by the PAN and the
 * address, checks their checksums, and acknowledges them by itself. */
#ifndef MOTESEAL_RADIO_H
#define MOTESEAL_RADIO_H

#include "moteseal/mote.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MOTESEAL_RADIO_PERIOD 1024   /* ticks between a mote's wakes, give or take 64 */
#define MOTESEAL_RADIO_START_TICKS 3 /* the most that a radio may take to start */
#define MOTESEAL_RADIO_PEERS 8

/* What a driver keeps to, in microseconds. */
#define MOTESEAL_RADIO_SNIFF_US 800     /* from one assessment of the channel to the other */
#define MOTESEAL_RADIO_ANSWER_US 400    /* after a frame, for an acknowledgement's delimiter */
#define MOTESEAL_RADIO_GAP_US 700       /* the most silence between two copies of a frame */
#define MOTESEAL_RADIO_SILENCE_US 1000  /* that ends RECEIVE */
#define MOTESEAL_RADIO_PATIENCE_US 3000 /* that ends EXPECT */
#define MOTESEAL_RADIO_LONGEST_US 15000 /* after which both end, whatever is on the air */

/* After the first two the interrupt returns. The others begin at once, and take milliseconds. */
typedef enum moteseal_radio_order {
    /* Switch the radio off. Start it in time to be ready at the tick `until`, and step then. */
    MOTESEAL_RADIO_SLEEP = 0,

    /* Only on a sink: leave the receiver on. Step at `until`, or with YES once a frame has come, as
     * for RECEIVE. */
    MOTESEAL_RADIO_WATCH = 1,

    /* Assess the channel twice, with the receiver off in between. YES as soon as it is busy, and
     * then leave the receiver on. */
    MOTESEAL_RADIO_SNIFF = 2,

    /* Listen. YES once a sound data frame for this node, or for all, is in `inbox` with its size in
     * `inbox_size`, and any acknowledgement has left. NO after silence, or a frame for another. */
    MOTESEAL_RADIO_RECEIVE = 3,
    MOTESEAL_RADIO_EXPECT = 4, /* likewise, but it waits longer for the frame to begin */

    /* Send `frame`, with no assessment. YES if it was acknowledged. Even a frame for all is
     * followed by the wait for an acknowledgement. */
    MOTESEAL_RADIO_SEND = 5,
    MOTESEAL_RADIO_REPEAT = 6, /* likewise, straight after a SEND or REPEAT of the same frame */
} moteseal_radio_order;

/* When a neighbour wakes. Private. */
typedef struct moteseal_radio_peer {
    uint32_t wake; /* a tick just before it does, times 65,536 */
    int16_t skew;  /* by which its period is longer than it should be, likewise */
    uint16_t address;
    uint16_t age;     /* this node's wakes since the neighbour's was last found */
    uint16_t watched; /* and those over which the skew was measured */
    uint8_t misses;
} moteseal_radio_peer;

typedef struct moteseal_radio {
    /* For the driver. Frames lack their checksums. */
    const uint8_t *frame;
    uint16_t pan;
    uint16_t address;
    uint16_t until;
    uint8_t frame_size;
    uint8_t inbox_size;

    /* A step sets this when the application must poll again, and a poll clears it. */
    volatile bool wants_poll;

    /* A poll sets this when the driver must step now, with NO, if it is waiting. The radio need not
     * be ready for that. A step clears it. */
    volatile bool wants_step;

    /* The rest but `inbox` is private. */
    volatile uint8_t sending;
    volatile bool has_frame;
    bool is_sink;
    bool to_sink;
    bool expects;
    bool follows;
    bool is_beacon;
    uint8_t doing;
    uint8_t deferrals;
    uint8_t burst;
    uint8_t rations;
    uint8_t wakes;
    uint16_t to;
    uint16_t last_to;
    uint16_t chance;
    uint16_t wake;
    uint16_t expect_at;
    uint16_t send_at;
    uint16_t train;
    uint16_t copy_at;
    uint16_t earlier_copy_at;
    uint16_t held_ms; /* since when the inbox has waited for room, or 0 */
    moteseal_radio_peer peers[MOTESEAL_RADIO_PEERS];

    uint8_t inbox[MOTESEAL_FRAME_MAX];
} moteseal_radio;

/* For a mote or a sink that has just started, while the interrupt is off. Then step, with NO. */
void moteseal_radio_start(moteseal_radio *radio, moteseal_mote *mote, uint16_t tick);

/* As moteseal_mote_poll, but the action is never MOTESEAL_SEND. Afterwards see to `wants_step`, and
 * end a sleep early for `wants_poll`. Steps may interrupt it. */
MOTESEAL_MUST_USE moteseal_status moteseal_radio_poll(moteseal_radio *radio, moteseal_mote *mote,
                                                      uint32_t now_ms, moteseal_action *action);

/* `yes` is the outcome of the last order. It uses no cryptography, and little stack. */
moteseal_radio_order moteseal_radio_step(moteseal_radio *radio, bool yes, uint16_t tick);

#ifdef __cplusplus
}
#endif

#endif
