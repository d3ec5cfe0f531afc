#include "moteseal/link.h"

#include "../base/half.h"
#include "../base/libc.h"

enum {
    SLIP_END = 0xc0,
    SLIP_ESCAPE = 0xdb,
    SLIP_ESCAPED_END = 0xdc,
    SLIP_ESCAPED_ESCAPE = 0xdd,
    HEADER_SIZE = 5,
    CHECK_SIZE = 2,
};

/* CRC-16/GENIBUS. Run over a frame and its inverted check, it ends at CHECK_RESIDUE. */
#define CHECK_START 0xffffU
#define CHECK_POLYNOMIAL 0x1021U
#define CHECK_RESIDUE 0x1d0fU

static uint16_t check_add(uint16_t check, uint8_t byte)
{
    check ^= (uint16_t)((unsigned)byte << 8);
    for (uint8_t bit = 0; bit < 8; bit++) {
        check = (uint16_t)(((unsigned)check << 1) ^ ((check & 0x8000U) ? CHECK_POLYNOMIAL : 0U));
    }
    return check;
}

static bool finish_frame(moteseal_link_receiver *receiver, moteseal_link_frame *frame)
{
    bool intact = !receiver->broken && !receiver->escaped &&
                  receiver->count >= HEADER_SIZE + CHECK_SIZE && receiver->check == CHECK_RESIDUE;
    if (intact) {
        frame->version = receiver->header[0];
        frame->kind = receiver->header[1];
        frame->sequence = receiver->header[2];
        frame->peer = moteseal_half_decode(&receiver->header[3]);
        frame->size = (size_t)receiver->count - HEADER_SIZE - CHECK_SIZE;
    }
    memset(receiver, 0, sizeof *receiver);
    return intact;
}

bool moteseal_link_receive(moteseal_link_receiver *receiver, uint8_t byte, uint8_t *payload,
                           size_t capacity, moteseal_link_frame *frame)
{
    if (byte == SLIP_END) {
        return finish_frame(receiver, frame);
    }
    if (receiver->escaped) {
        receiver->escaped = false;
        receiver->broken |= byte != SLIP_ESCAPED_END && byte != SLIP_ESCAPED_ESCAPE;
        byte = byte == SLIP_ESCAPED_END ? SLIP_END : SLIP_ESCAPE;
    } else if (byte == SLIP_ESCAPE) {
        receiver->escaped = true;
        return false;
    }
    if (receiver->count == UINT16_MAX) {
        receiver->broken = true;
        return false;
    }

    size_t position = receiver->count++;
    receiver->check = check_add(position == 0 ? CHECK_START : receiver->check, byte);
    if (position < HEADER_SIZE) {
        receiver->header[position] = byte;
    } else if (position - HEADER_SIZE < capacity) {
        payload[position - HEADER_SIZE] = byte;
    }
    return false;
}

typedef struct sender {
    void (*put)(void *context, uint8_t byte);
    void *context;
    uint16_t check;
} sender;

static void send_byte(sender *line, uint8_t byte)
{
    line->check = check_add(line->check, byte);
    if (byte == SLIP_END || byte == SLIP_ESCAPE) {
        line->put(line->context, SLIP_ESCAPE);
        byte = byte == SLIP_END ? SLIP_ESCAPED_END : SLIP_ESCAPED_ESCAPE;
    }
    line->put(line->context, byte);
}

static void send_pair(sender *line, uint16_t value)
{
    send_byte(line, (uint8_t)(value >> 8));
    send_byte(line, (uint8_t)value);
}

void moteseal_link_send(const moteseal_link_frame *frame, const uint8_t *payload,
                        void (*put)(void *context, uint8_t byte), void *context)
{
    sender line = {put, context, CHECK_START};
    put(context, SLIP_END); /* ends whatever noise came before */
    send_byte(&line, frame->version);
    send_byte(&line, frame->kind);
    send_byte(&line, frame->sequence);
    send_pair(&line, frame->peer);
    for (size_t i = 0; i < frame->size; i++) {
        send_byte(&line, payload[i]);
    }
    send_pair(&line, (uint16_t)~line.check);
    put(context, SLIP_END);
}
