/* The sink: the root of a tree, with a gateway on its serial line. */
#include "../mesh/devices.h"
#include "../mesh/radio.h"
#include "../mesh/requests.h"

static moteseal_board board;
static moteseal_node node;
static moteseal_mote sink;
static moteseal_mote_config config;
static moteseal_status health;
static uint8_t queue[1024];

static moteseal_status start(void)
{
    moteseal_mote_defaults(&config);
    config.node = &node;
    config.queue = queue;
    config.queue_size = sizeof queue;
    const moteseal_status status = moteseal_node_start(&node, &board);
    return status == MOTESEAL_OK ? moteseal_sink_start(&sink, &config, clock_now()) : status;
}

/* Until the sink fails. */
static moteseal_status run(void)
{
    const moteseal_link_frame unasked = {.peer = moteseal_mote_address(&sink)};
    radio_start(&sink);
    for (;;) {
        moteseal_action action;
        const moteseal_status status = radio_poll(&sink, &action);
        if (status != MOTESEAL_OK) {
            return status;
        }
        if (action.kind == MOTESEAL_UPLINK) {
            request_answer(&unasked, MOTESEAL_LINK_MESH, action.bytes, action.size);
        } else {
            radio_wait(&sink, action.wait_ms);
        }
    }
}

moteseal_link_outcome serve_gateway(const moteseal_link_frame *frame, const uint8_t *payload,
                                    uint8_t *answers)
{
    if (frame->size == 0) {
        const uint16_t address = moteseal_mote_address(&sink);
        const uint8_t hello[] = {(uint8_t)health, (uint8_t)(address >> 8), (uint8_t)address};
        request_answer(frame, MOTESEAL_LINK_MESH, hello, sizeof hello);
        ++*answers;
        return MOTESEAL_LINK_ACCEPTED;
    }
    switch (health == MOTESEAL_OK ? moteseal_sink_take(&sink, payload, frame->size)
                                  : MOTESEAL_BAD_INPUT) {
    case MOTESEAL_OK:
        return MOTESEAL_LINK_ACCEPTED;
    case MOTESEAL_NO_ROOM:
        return MOTESEAL_LINK_NO_ROOM;
    default:
        return MOTESEAL_LINK_REFUSED;
    }
}

int main(void)
{
    devices_start(&board);
    for (;;) {
        health = start();
        devices_show(&sink, health);
        if (health == MOTESEAL_OK) {
            health = run();
            devices_show(&sink, health);
        }
        radio_rest(&sink);
    }
}
