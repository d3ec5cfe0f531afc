/* The half of the sleeping link that the application calls. */
#include "../base/libc.h"
#include "../mesh/frames.h"
#include "../mesh/messages.h"
#include "../mesh/timers.h"
#include "../mesh/tree.h"
#include "wakes.h"

#define SLOWNESS 3U /* a frame waits half a second for its receiver, on average */
#define LONGEST_HOLD_MS 1500U

/* Keeps other accesses on their own side of a flag that the interrupt shares. */
#ifdef __GNUC__
#define HAND_OVER() __asm__ volatile("" ::: "memory")
#else
#define HAND_OVER() ((void)0)
#endif

void moteseal_radio_start(moteseal_radio *radio, moteseal_mote *mote, uint16_t tick)
{
    moteseal_mesh *mesh = &mote->mesh;
    memset(radio, 0, sizeof *radio);
    radio->pan = mesh->link.pan;
    radio->address = mesh->address;
    radio->is_sink = mesh->is_sink;
    radio->chance = (uint16_t)(mesh->chance >> 16) | 1U;
    radio->wake = (uint16_t)(tick + MOTESEAL_RADIO_START_TICKS + 1 + (radio->chance >> 6));
    radio->rations = RATIONS_MAX;
    for (uint8_t i = 0; i < MOTESEAL_RADIO_PEERS; i++) {
        radio->peers[i].age = AGE_MAX;
    }
    mesh->sleeps = true;
    mesh->slowness = SLOWNESS;
    moteseal_tree_start(mesh);
}

/* The radio has acknowledged the frame, whether or not the queue has room. So it stays in the inbox
 * for a while, which also makes further senders try again. */
static bool must_wait(moteseal_radio *radio, moteseal_mote *mote, uint16_t now_ms)
{
    moteseal_fragment fragment;
    const uint16_t since_ms = radio->held_ms != 0 ? radio->held_ms : (uint16_t)((now_ms - 1U) | 1U);
    const bool waits =
        (uint16_t)(now_ms - since_ms) < LONGEST_HOLD_MS && mote->mesh.tree.parent != NULL &&
        moteseal_frame_read(&mote->mesh, radio->inbox, radio->inbox_size, &fragment) &&
        !moteseal_mote_wants(mote, radio->inbox, radio->inbox_size);
    radio->held_ms = waits ? since_ms : 0;
    return waits;
}

static void give_frame(moteseal_radio *radio, const moteseal_mesh *mesh,
                       const moteseal_action *action)
{
    radio->frame = action->bytes;
    radio->frame_size = action->size;
    radio->to = action->to;
    radio->to_sink = mesh->tree.depth == 1 && mesh->tree.parent->address == action->to;
    radio->is_beacon = mesh->link.fragment == 0 && action->bytes[FRAME_FRAGMENT_AT] == KIND_BEACON;
    radio->deferrals = 0;
    HAND_OVER();
    radio->sending = SENDING_NEW;
    radio->wants_step = true;
}

moteseal_status moteseal_radio_poll(moteseal_radio *radio, moteseal_mote *mote, uint32_t now_ms,
                                    moteseal_action *action)
{
    radio->wants_poll = false;
    const uint8_t sending = radio->sending;
    const bool has_frame = radio->has_frame;
    HAND_OVER();
    if (sending >= SENDING_FAILED) {
        radio->sending = SENDING_NOTHING;
        moteseal_mote_sent(mote, sending == SENDING_ARRIVED, now_ms);
    }
    moteseal_status status = MOTESEAL_OK;
    if (has_frame && !must_wait(radio, mote, (uint16_t)now_ms)) {
        moteseal_mote_receive(mote, radio->inbox, radio->inbox_size, now_ms);
        HAND_OVER();
        radio->has_frame = false;
        radio->wants_step = radio->wants_step || radio->is_sink;
    } else {
        status = moteseal_mote_poll(mote, now_ms, action);
        if (radio->held_ms != 0 && action->wait_ms > MOTESEAL_RADIO_PERIOD) {
            action->wait_ms = MOTESEAL_RADIO_PERIOD;
        }
        if (action->kind != MOTESEAL_SEND) {
            return status;
        }
        give_frame(radio, &mote->mesh, action);
    }
    *action = (moteseal_action){.kind = MOTESEAL_SLEEP};
    return status;
}
