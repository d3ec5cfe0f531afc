#include "requests.h"

#include "devices.h"

#define LONGEST_GAP_MS 50U /* within a frame */

void request_answer(const moteseal_link_frame *request, uint8_t kind, const uint8_t *payload,
                    size_t size)
{
    const moteseal_link_frame frame = {MOTESEAL_LINK_VERSION, kind, request->sequence,
                                       request->peer, size};
    moteseal_link_send(&frame, payload, line_put, NULL);
}

bool request_read(uint32_t wait_ms, uint8_t *payload, moteseal_link_frame *frame)
{
    moteseal_link_receiver receiver = {0};
    for (int byte = line_get(wait_ms); byte >= 0; byte = line_get(LONGEST_GAP_MS)) {
        if (moteseal_link_receive(&receiver, (uint8_t)byte, payload, MOTESEAL_MESSAGE_MAX, frame)) {
            return true;
        }
    }
    return false;
}

bool request_is_sound(const moteseal_link_frame *frame)
{
    return frame->version == MOTESEAL_LINK_VERSION && frame->size <= MOTESEAL_MESSAGE_MAX;
}

static moteseal_link_outcome judge(const moteseal_link_frame *frame, const uint8_t *payload,
                                   uint8_t *answers)
{
    if (!request_is_sound(frame)) {
        return frame->version != MOTESEAL_LINK_VERSION ? MOTESEAL_LINK_UNKNOWN_VERSION
                                                       : MOTESEAL_LINK_TOO_LARGE;
    }
    if (frame->kind == MOTESEAL_LINK_MESH) {
        return serve_gateway(frame, payload, answers);
    }
    return frame->kind == MOTESEAL_LINK_PING ? MOTESEAL_LINK_ACCEPTED : MOTESEAL_LINK_UNKNOWN_KIND;
}

void request_serve(const moteseal_link_frame *frame, const uint8_t *payload)
{
    if (frame->kind != MOTESEAL_LINK_DONE) {
        uint8_t done[DONE_SIZE] = {frame->kind};
        done[DONE_OUTCOME] = (uint8_t)judge(frame, payload, &done[DONE_ANSWERS]);
        request_answer(frame, MOTESEAL_LINK_DONE, done, sizeof done);
    }
}
