#include "commands.h"

#include <string.h>

#include "../node/src/mesh/frames.h"
#include "../node/src/mesh/messages.h"
#include "../node/src/mesh/outbox.h"

uint8_t moteseal_sim_flooded(const moteseal_sim_node *node, uint8_t message[MOTESEAL_MESSAGE_MAX])
{
    const moteseal_queued *entry = moteseal_outbox_find(&node->mote.mesh.queue, QUEUED_SENDING);
    if (entry->message[0] >= KIND_COMMANDS_END) {
        return 0;
    }
    memcpy(message, entry->message, entry->size);
    return entry->size;
}

uint8_t moteseal_sim_forge(const moteseal_sim_node *node, uint8_t frame[MOTESEAL_FRAME_MAX],
                           const uint8_t *message, uint8_t size, uint16_t sender, uint32_t counter,
                           uint8_t index)
{
    moteseal_mesh mesh = node->mote.mesh;
    const size_t start = (size_t)index * mesh.link.payload;
    if (start >= size) {
        return 0;
    }
    const bool more = size - start > mesh.link.payload;
    const moteseal_fragment fragment = {.bytes = &message[start],
                                        .counter = counter + index,
                                        .peer = MOTESEAL_EVERYONE,
                                        .size = more ? mesh.link.payload : (uint8_t)(size - start),
                                        .index = index,
                                        .more = more};
    mesh.address = sender;
    return moteseal_frame_write(&mesh, frame, &fragment);
}
