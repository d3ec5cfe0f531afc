/* A command's first hop. A sink verifies nothing, so it offers each command until it hears a mote
 * relay it, and only then the next. That holds a run of commands to the pace of verification. */
#ifndef MOTESEAL_MOTE_FLOODING_H
#define MOTESEAL_MOTE_FLOODING_H

#include "moteseal/mote.h"

/* For at most MOTESEAL_COMMAND_FRAME_MAX bytes. Fails with MOTESEAL_NO_ROOM. */
MOTESEAL_MUST_USE moteseal_status moteseal_flooding_add(moteseal_mote *sink, const uint8_t *frame,
                                                        size_t size);

void moteseal_flooding_hear(moteseal_mote *sink, const uint8_t *frame, uint8_t size,
                            uint16_t sender);

void moteseal_flooding_step(moteseal_mote *sink);

#endif
