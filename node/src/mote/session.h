/* A node's dealings with the station. The node asks and the station replies, so that the station
 * needs no timers, and each reply has a round trip by which to set the clock. */
#ifndef MOTESEAL_MOTE_SESSION_H
#define MOTESEAL_MOTE_SESSION_H

#include "moteseal/mote.h"

MOTESEAL_MUST_USE moteseal_status moteseal_session_step(moteseal_mote *mote);

/* Takes an answer, an acknowledgement, a renewal, or a grant that the node has accepted. */
void moteseal_session_receive(moteseal_mote *mote, const uint8_t *message, uint8_t size);

/* Whether samples can be sent. */
bool moteseal_session_is_open(const moteseal_mote *mote);

/* Whether the station is so late that the backlog belongs in storage. */
bool moteseal_session_is_overdue(const moteseal_session *session);

/* Samples have left, so their acknowledgement is to be asked for in time. */
void moteseal_session_expect(moteseal_mote *mote, bool urgent);

/* Whether this sample is to be sent again. It says so once. */
bool moteseal_session_take_missing(moteseal_session *session, uint32_t number);

#endif
