/* The offer and its answer, which give an epoch its key. */
#ifndef MOTESEAL_MOTE_HANDSHAKE_H
#define MOTESEAL_MOTE_HANDSHAKE_H

#include "moteseal/mote.h"

enum {
    STAGE_NONE,
    STAGE_OFFERED,  /* the epoch's key is the secret that the answer's nonce completes */
    STAGE_ANSWERED, /* the station takes no readings until it has had a status */
    STAGE_ESTABLISHED,
};

/* Offsets in the schedule. */
enum {
    SCHEDULE_PERIOD = 10
};

/* Ends any epoch, and writes the offer into the session. It takes a key agreement. */
MOTESEAL_MUST_USE moteseal_status moteseal_handshake_offer(moteseal_mote *mote);

bool moteseal_handshake_take_answer(moteseal_mote *mote, const uint8_t *answer, uint8_t size);

/* Whether this is the station's call, in reply to the latest status, for a new epoch. */
bool moteseal_handshake_is_renewal(moteseal_mote *mote, const uint8_t *message, uint8_t size);

/* The CMAC of a label and two strings, cut to `size` bytes. `out` may be `key`. */
typedef struct moteseal_tagged {
    uint8_t label;
    const uint8_t *first;
    uint8_t first_size;
    const uint8_t *second;
    uint8_t second_size;
} moteseal_tagged;

void moteseal_session_tag(moteseal_mote *mote, uint8_t *out, uint8_t size, const uint8_t *key,
                          const moteseal_tagged *tagged);

/* A tag under the node's own key. False if storage fails, and the tag is then worthless. */
bool moteseal_session_node_tag(moteseal_mote *mote, uint8_t *out, const moteseal_tagged *tagged);

#endif
