/* The frames that come on the serial line. docs/formats/transport.md has them. */
#ifndef REQUESTS_H
#define REQUESTS_H

#include "moteseal/link.h"
#include "moteseal/mesh.h"

enum {
    DONE_KIND,
    DONE_OUTCOME,
    DONE_ANSWERS,
    DONE_SIZE
};

/* Waits so long for one to begin. `payload` holds MOTESEAL_MESSAGE_MAX bytes. */
bool request_read(uint32_t wait_ms, uint8_t *payload, moteseal_link_frame *frame);

/* Whether its version is known, and its payload whole. */
bool request_is_sound(const moteseal_link_frame *frame);

/* Deals with a frame that is not the radio's, and says so. */
void request_serve(const moteseal_link_frame *frame, const uint8_t *payload);

/* Sends a frame with the sequence and the peer of `request`. */
void request_answer(const moteseal_link_frame *request, uint8_t kind, const uint8_t *payload,
                    size_t size);

/* Each program defines this, for a MOTESEAL_LINK_MESH. It counts the frames that it sends. */
moteseal_link_outcome serve_gateway(const moteseal_link_frame *frame, const uint8_t *payload,
                                    uint8_t *answers);

#endif
