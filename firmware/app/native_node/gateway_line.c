#include "gateway_line.h"

#include <unistd.h>

#include "moteseal/link.h"

#define FRAMING_MAX 16 /* a header, a checksum and two ends */

typedef struct encoded {
    size_t size;
    uint8_t bytes[2 * (MOTESEAL_MESSAGE_MAX + FRAMING_MAX)];
} encoded;

static moteseal_mote *served;
static int descriptor = -1;

void gateway_line_adopt(moteseal_mote *sink, int line)
{
    served = sink;
    descriptor = line;
}

struct pollfd gateway_line_watch(void)
{
    return (struct pollfd){descriptor, POLLIN, 0};
}

static void put(void *context, uint8_t byte)
{
    encoded *frame = context;
    frame->bytes[frame->size++] = byte;
}

/* As on a wire, what nobody listens to is lost. */
static void answer(const moteseal_link_frame *request, uint8_t kind, const uint8_t *payload,
                   size_t size)
{
    const moteseal_link_frame frame = {MOTESEAL_LINK_VERSION, kind, request->sequence,
                                       request->peer, size};
    encoded out = {0};
    moteseal_link_send(&frame, payload, put, &out);
    const ssize_t written = write(descriptor, out.bytes, out.size);
    (void)written;
}

void gateway_line_send(const uint8_t *message, size_t size)
{
    const moteseal_link_frame unasked = {.peer = moteseal_mote_address(served)};
    answer(&unasked, MOTESEAL_LINK_MESH, message, size);
}

static moteseal_link_outcome take(const moteseal_link_frame *frame, const uint8_t *payload,
                                  uint8_t *answers)
{
    if (frame->version != MOTESEAL_LINK_VERSION) {
        return MOTESEAL_LINK_UNKNOWN_VERSION;
    }
    if (frame->kind != MOTESEAL_LINK_MESH) {
        return frame->kind == MOTESEAL_LINK_PING ? MOTESEAL_LINK_ACCEPTED
                                                 : MOTESEAL_LINK_UNKNOWN_KIND;
    }
    if (frame->size > MOTESEAL_MESSAGE_MAX) {
        return MOTESEAL_LINK_TOO_LARGE;
    }
    if (frame->size == 0) {
        const uint16_t address = moteseal_mote_address(served);
        const uint8_t hello[] = {MOTESEAL_OK, (uint8_t)(address >> 8), (uint8_t)address};
        answer(frame, MOTESEAL_LINK_MESH, hello, sizeof hello);
        ++*answers;
        return MOTESEAL_LINK_ACCEPTED;
    }
    const moteseal_status status = moteseal_sink_take(served, payload, frame->size);
    if (status == MOTESEAL_OK) {
        return MOTESEAL_LINK_ACCEPTED;
    }
    return status == MOTESEAL_NO_ROOM ? MOTESEAL_LINK_NO_ROOM : MOTESEAL_LINK_REFUSED;
}

void gateway_line_serve(void)
{
    static moteseal_link_receiver receiver;
    static uint8_t payload[MOTESEAL_MESSAGE_MAX];
    uint8_t bytes[512];
    const ssize_t size = read(descriptor, bytes, sizeof bytes);
    for (ssize_t i = 0; i < size; i++) {
        moteseal_link_frame frame;
        if (moteseal_link_receive(&receiver, bytes[i], payload, sizeof payload, &frame) &&
            frame.kind != MOTESEAL_LINK_DONE) {
            uint8_t done[] = {frame.kind, 0, 0};
            done[1] = (uint8_t)take(&frame, payload, &done[2]);
            answer(&frame, MOTESEAL_LINK_DONE, done, sizeof done);
        }
    }
}
