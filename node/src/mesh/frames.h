/* IEEE 802.15.4 data frames with a 32-bit integrity code, each with one fragment of a message. */
#ifndef MOTESEAL_MESH_FRAMES_H
#define MOTESEAL_MESH_FRAMES_H

#include "moteseal/mesh.h"

#define FRAME_FRAGMENT_AT 16U
#define FRAME_CODE_SIZE 4U
#define FRAME_ASKS_ACKNOWLEDGEMENT 0x20U /* in its first byte */
#define FRAME_OVERHEAD (FRAME_FRAGMENT_AT + FRAME_CODE_SIZE)
#define FRAME_PENDING 0x10U /* in the first byte: the sender has another for this receiver */

typedef struct moteseal_fragment {
    const uint8_t *bytes;
    uint32_t counter;
    uint16_t peer; /* to whom it goes, or from whom it came */
    uint8_t size;
    uint8_t index;
    bool more;
} moteseal_fragment;

/* Gives the size of the frame. */
uint8_t moteseal_frame_write(moteseal_mesh *mesh, uint8_t *frame,
                             const moteseal_fragment *fragment);

/* Whether the frame is well formed, and for this node. It proves nothing of the sender. */
bool moteseal_frame_read(const moteseal_mesh *mesh, const uint8_t *frame, size_t size,
                         moteseal_fragment *fragment);

/* For a frame that could be read. */
bool moteseal_frame_is_authentic(moteseal_mesh *mesh, const uint8_t *frame, uint8_t size);

#endif
