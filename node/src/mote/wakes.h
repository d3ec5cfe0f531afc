/* What the two halves of the sleeping link share. */
#ifndef MOTESEAL_MOTE_WAKES_H
#define MOTESEAL_MOTE_WAKES_H

#include "moteseal/radio.h"

/* The interrupt owns the frame and all that describes it while it is new or planned. */
enum {
    SENDING_NOTHING,
    SENDING_NEW,
    SENDING_PLANNED,
    SENDING_FAILED,
    SENDING_ARRIVED,
};

enum {
    DOING_SLEEP = MOTESEAL_RADIO_SLEEP,
    DOING_WATCH = MOTESEAL_RADIO_WATCH,
    DOING_SNIFF = MOTESEAL_RADIO_SNIFF,
    DOING_RECEIVE = MOTESEAL_RADIO_RECEIVE,
    DOING_EXPECT = MOTESEAL_RADIO_EXPECT,
    DOING_SEND = MOTESEAL_RADIO_SEND,
    DOING_REPEAT = MOTESEAL_RADIO_REPEAT,
    DOING_ASSESS = DOING_REPEAT + 1, /* a sniff before sending */
};

#define RATIONS_MAX 64U
#define AGE_MAX 32768U /* of a peer that is forgotten */

#endif
