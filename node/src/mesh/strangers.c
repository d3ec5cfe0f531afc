#include "strangers.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "messages.h"
#include "outbox.h"

#define TICK_BITS 6         /* so that 16 reports fit the interval between two beacons */
#define SLEEPING_TICKS 768U /* more reports would only crowd out the grants */

uint8_t moteseal_stranger_hear(moteseal_mesh *mesh, const moteseal_fragment *fragment,
                               uint8_t *message)
{
    if (fragment->bytes[0] == KIND_GRANT) {
        memcpy(message, fragment->bytes, fragment->size);
        return fragment->size;
    }
    const uint16_t tick = (uint16_t)(mesh->now_ms >> TICK_BITS);
    const uint16_t ticks = (uint16_t)(tick - mesh->stranger_tick);
    if (ticks >> mesh->tree.doublings == 0 || (mesh->sleeps && ticks < SLEEPING_TICKS)) {
        return 0;
    }
    mesh->stranger_tick = tick;
    message[0] = KIND_STRANGER;
    message[UP_RANK] = 0;
    moteseal_half_encode(&message[UP_BODY], fragment->peer);
    moteseal_half_encode(&message[UP_BODY + ADDRESS_SIZE], mesh->address);
    if (mesh->is_sink || mesh->tree.parent != NULL) {
        (void)moteseal_outbox_add(&mesh->queue, MOTESEAL_EVERYONE, message,
                                  UP_BODY + 2 * ADDRESS_SIZE);
    }
    if (fragment->bytes[0] == KIND_BEACON) {
        /* This node may be the one that is behind, so it draws the other's notice. */
        message[0] = KIND_PROBE;
        (void)moteseal_outbox_add(&mesh->queue, fragment->peer, message, 1);
    }
    return 0;
}
