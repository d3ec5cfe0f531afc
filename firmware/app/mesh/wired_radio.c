/* A radio at the far end of the serial line, which always listens. */
#include "devices.h"
#include "radio.h"
#include "requests.h"

#define ANSWER_MS 100U

static void receive(moteseal_mote *mote, const moteseal_link_frame *frame, const uint8_t *payload)
{
    const bool is_wanted = moteseal_mote_wants(mote, payload, frame->size);
    const uint8_t done[DONE_SIZE] = {MOTESEAL_LINK_RADIO,
                                     is_wanted ? MOTESEAL_LINK_ACCEPTED : MOTESEAL_LINK_REFUSED};
    request_answer(frame, MOTESEAL_LINK_DONE, done, sizeof done);
    if (is_wanted) {
        moteseal_mote_receive(mote, payload, frame->size, clock_now());
    }
}

/* Serves frames until the line is quiet, or the radio answers the sequence `awaited`, if that is
 * not 0. Returns whether that frame arrived. The buffer is on this frame of the stack, so that it
 * is gone while the mote verifies. */
__attribute__((noinline)) static bool serve_line(moteseal_mote *mote, uint32_t wait_ms,
                                                 uint8_t awaited)
{
    uint8_t payload[MOTESEAL_MESSAGE_MAX];
    moteseal_link_frame frame;
    for (; request_read(wait_ms, payload, &frame); wait_ms = awaited != 0 ? wait_ms : 0) {
        if (frame.kind == MOTESEAL_LINK_RADIO && request_is_sound(&frame)) {
            receive(mote, &frame, payload);
        } else if (frame.kind != MOTESEAL_LINK_DONE) {
            request_serve(&frame, payload);
        } else if (awaited != 0 && frame.sequence == awaited && frame.size == DONE_SIZE &&
                   payload[DONE_KIND] == MOTESEAL_LINK_RADIO) {
            return payload[DONE_OUTCOME] == MOTESEAL_LINK_ACCEPTED;
        }
    }
    return false;
}

static void send(moteseal_mote *mote, const moteseal_action *action)
{
    static uint8_t sequence;
    sequence = sequence == UINT8_MAX ? 1 : (uint8_t)(sequence + 1);
    const moteseal_link_frame frame = {MOTESEAL_LINK_VERSION, MOTESEAL_LINK_RADIO, sequence,
                                       action->to, action->size};
    moteseal_link_send(&frame, action->bytes, line_put, NULL);
    const bool arrived = serve_line(mote, ANSWER_MS, sequence);
    moteseal_mote_sent(mote, arrived, clock_now());
}

void radio_start(moteseal_mote *mote)
{
    (void)mote;
}

moteseal_status radio_poll(moteseal_mote *mote, moteseal_action *action)
{
    for (;;) {
        const moteseal_status status = moteseal_mote_poll(mote, clock_now(), action);
        if (status != MOTESEAL_OK || action->kind != MOTESEAL_SEND) {
            return status;
        }
        send(mote, action);
    }
}

void radio_wait(moteseal_mote *mote, uint32_t wait_ms)
{
    (void)serve_line(mote, wait_ms, 0);
}

void radio_rest(moteseal_mote *mote)
{
    const uint32_t began_ms = clock_now();
    while (clock_now() - began_ms < REST_MS) {
        radio_wait(mote, REST_MS);
    }
}
