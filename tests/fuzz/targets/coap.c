/* Datagrams from several peers, between new reports and the passing of time. Whatever the node
 * sends must be well-formed, fit its buffer, answer the request, and carry the right block. */
#include "moteseal/coap.h"

#include "site.h"

enum {
    DATAGRAM,
    WAIT,
    PUBLISH,
    STEP_KINDS
};
enum {
    CONFIRMABLE,
    NON_CONFIRMABLE,
    ACKNOWLEDGEMENT,
    RESET
};
enum {
    CONTENT = 0x45,
    CONTENT_FORMAT = 12,
    BLOCK2 = 23,
    COSE_SIGN1 = 18,
    PAYLOAD_MARKER = 0xff
};

typedef struct reply {
    uint32_t format, block;
    input payload;
} reply;

static unsigned type_of(const uint8_t *message)
{
    return message[0] >> 4 & 3;
}

static reply read_reply(input message)
{
    reply read = {0};
    REQUIRE(message.size >= 4 && message.bytes[0] >> 6 == 1);
    const size_t token_size = message.bytes[0] & 0xf;
    REQUIRE(token_size <= 8 && take_bytes(&message, 4 + token_size).size == 4 + token_size);
    for (unsigned number = 0; message.size != 0;) {
        const uint8_t head = take_byte(&message);
        if (head == PAYLOAD_MARKER) {
            REQUIRE(message.size != 0);
            break;
        }
        number += head >> 4 == 13 ? 13U + take_byte(&message) : head >> 4U;
        REQUIRE(head >> 4 <= 13 && (head & 0xf) <= 4 && (head & 0xfU) <= message.size);
        uint32_t value = 0;
        for (unsigned i = 0; i < (head & 0xfU); i++) {
            value = value << 8 | take_byte(&message);
        }
        read.format = number == CONTENT_FORMAT ? value : read.format;
        read.block = number == BLOCK2 ? value : read.block;
    }
    read.payload = message;
    return read;
}

static void check_sent(const site *node, input message, size_t capacity)
{
    REQUIRE(message.size <= capacity);
    const reply read = read_reply(message);
    REQUIRE((message.bytes[1] == CONTENT) == (read.payload.size != 0));
    if (read.format != COSE_SIGN1) {
        return;
    }
    const size_t block_size = (size_t)16 << (read.block & 7);
    const size_t offset = (read.block >> 4) * block_size;
    const size_t end = offset + read.payload.size;
    if (read.block & 8) {
        REQUIRE(read.payload.size == block_size);
        REQUIRE(
            (end < node->latest_size &&
             site_serves(node, read.payload, offset, node->latest_size)) ||
            (end < node->fresh_size && site_serves(node, read.payload, offset, node->fresh_size)));
    } else {
        REQUIRE(site_serves(node, read.payload, offset, end));
    }
}

static void check_answers(const uint8_t *answer, const uint8_t *request)
{
    if (type_of(request) == CONFIRMABLE) {
        REQUIRE(type_of(answer) >= ACKNOWLEDGEMENT && memcmp(answer + 2, request + 2, 2) == 0);
    } else {
        REQUIRE(type_of(request) == NON_CONFIRMABLE && type_of(answer) == NON_CONFIRMABLE);
    }
    if (type_of(answer) != RESET) {
        const size_t token_size = request[0] & 0xf;
        REQUIRE((answer[0] & 0xf) == token_size &&
                memcmp(answer + 4, request + 4, token_size) == 0);
    }
}

static void receive(site *node, uint16_t peer, input datagram, size_t capacity)
{
    uint8_t *message = exact_buffer(datagram, capacity);
    const size_t size =
        moteseal_coap_receive(&node->web, peer, message, datagram.size, capacity, node->now_ms);
    if (size != 0) {
        check_sent(node, (input){message, size}, capacity);
        check_answers(message, datagram.bytes);
    }
    free(message);
}

static void notify(site *node, size_t capacity)
{
    uint8_t *message = exact_buffer((input){(const uint8_t *)"", 0}, capacity);
    uint16_t peer = 0;
    for (size_t sent = 0;; sent++) {
        const size_t size =
            moteseal_coap_notify(&node->web, &peer, message, capacity, node->now_ms);
        if (size == 0) {
            break;
        }
        REQUIRE(sent < COUNT_OF(node->observers));
        check_sent(node, (input){message, size}, capacity);
    }
    free(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size};
    site node;
    site_open(&node, &in);
    const size_t capacity = take_pair(&in) % 1200;
    for (unsigned steps = 0; in.size != 0 && steps < 32; steps++) {
        const uint8_t step = take_byte(&in);
        if (step % STEP_KINDS == WAIT) {
            node.now_ms += 4U * take_pair(&in);
        } else if (step % STEP_KINDS == PUBLISH) {
            site_publish(&node, take_pair(&in));
        } else {
            const input datagram = take_piece(&in);
            /* With a capacity of 0, each datagram fills its buffer: reading past it is seen. */
            receive(&node, step / STEP_KINDS % 4, datagram, capacity ? capacity : datagram.size);
        }
        notify(&node, capacity);
    }
    site_close(&node);
    return 0;
}
