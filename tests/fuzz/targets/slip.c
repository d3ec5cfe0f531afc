/* A serial line that carries noise and intact frames. Every intact frame must arrive as it was
 * sent, and whatever arrives must have been on the line just as the sender would put it. */
#include "input.h"
#include "moteseal/link.h"

enum {
    NOISE,
    FRAME,
    LONG_RUN
};
enum {
    SLIP_END = 0xc0,
    LONGEST_INPUT = 4096
};

typedef struct line {
    uint8_t bytes[4 * LONGEST_INPUT];
    size_t size;
} line;

typedef struct listener {
    moteseal_link_receiver receiver;
    moteseal_link_frame frame;
    uint8_t *payload;
    size_t capacity;
    line heard; /* since the last END */
} listener;

static void put(void *context, uint8_t byte)
{
    line *wire = context;
    if (wire->size < sizeof wire->bytes) {
        wire->bytes[wire->size++] = byte;
    }
}

static bool hear(listener *mote, uint8_t byte)
{
    const bool arrived =
        moteseal_link_receive(&mote->receiver, byte, mote->payload, mote->capacity, &mote->frame);
    put(&mote->heard, byte);
    REQUIRE(!arrived || byte == SLIP_END);
    if (arrived && mote->frame.size <= mote->capacity) {
        static line again;
        again.size = 0;
        moteseal_link_send(&mote->frame, mote->payload, put, &again);
        REQUIRE(again.size == 1 + mote->heard.size);
        REQUIRE(memcmp(again.bytes + 1, mote->heard.bytes, mote->heard.size) == 0);
    }
    if (byte == SLIP_END) {
        mote->heard.size = 0;
    }
    return arrived;
}

/* The byte at `spoilt`, if there is one, is changed by `damage`. */
static void send_frame(listener *mote, input *in)
{
    moteseal_link_frame frame;
    frame.version = take_byte(in);
    frame.kind = take_byte(in);
    frame.sequence = take_byte(in);
    frame.peer = take_pair(in);
    const size_t spoilt = take_byte(in);
    const uint8_t damage = take_byte(in);
    const input payload = take_piece(in);
    frame.size = payload.size;

    static line wire;
    wire.size = 0;
    moteseal_link_send(&frame, payload.bytes, put, &wire);
    bool arrived = false;
    for (size_t i = 0; i < wire.size; i++) {
        arrived = hear(mote, wire.bytes[i] ^ (i == spoilt ? damage : 0));
    }
    if (damage == 0 || spoilt >= wire.size) {
        const moteseal_link_frame *got = &mote->frame;
        const size_t kept = frame.size < mote->capacity ? frame.size : mote->capacity;
        REQUIRE(arrived && got->version == frame.version && got->kind == frame.kind);
        REQUIRE(got->sequence == frame.sequence && got->peer == frame.peer);
        REQUIRE(got->size == frame.size && memcmp(mote->payload, payload.bytes, kept) == 0);
    }
}

/* Enough of one byte to bring the receiver's count to its limit, or near it. */
static void send_long_run(listener *mote, input *in)
{
    if (take_pair(in) != UINT16_MAX) { /* it is slow, so it is rare */
        return;
    }
    for (size_t left = UINT16_MAX - take_byte(in); left > 0; left--) {
        (void)hear(mote, 'a');
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static listener mote;
    input in = {bytes, size < LONGEST_INPUT ? size : LONGEST_INPUT};
    mote.receiver = (moteseal_link_receiver){0};
    mote.heard.size = 0;
    mote.capacity = take_byte(&in);
    mote.payload = exact_buffer(in, mote.capacity);
    if (in.size != 0 && in.bytes[0] == LONG_RUN) {
        (void)take_byte(&in);
        send_long_run(&mote, &in);
    }
    while (in.size != 0) {
        if (take_byte(&in) % 2 == FRAME) {
            send_frame(&mote, &in);
            continue;
        }
        for (input noise = take_piece(&in); noise.size != 0;) {
            (void)hear(&mote, take_byte(&noise));
        }
    }
    free(mote.payload);
    return 0;
}
