/* A mote or a sink hears what a captured neighbour can send, while time passes and it samples. It
 * must keep its queue whole, send only frames that fit, and never stay busy without end. On the
 * sleeping link its radio also reports anything at all. */
#include "moteseal/radio.h"

#include "../../../node/src/mesh/frames.h"
#include "../../../node/src/mesh/messages.h"
#include "../../../node/src/mesh/outbox.h"
#include "../../../node/src/mote/outcomes.h"
#include "../../../node/src/mote/parts.h"
#include "input.h"
#include "moteseal/udp.h"

enum {
    FRAME,
    FRAGMENT,
    FROM_GATEWAY,
    WAIT,
    STEP_KINDS
};

#define STORAGE_SIZE 2364U
#define PARENT 2U

typedef struct rig {
    moteseal_mote mote;
    moteseal_mote_config config;
    moteseal_radio radio;
    moteseal_radio_order order;
    moteseal_udp link;
    moteseal_udp_peer peers[2];
    bool is_on_udp;
    uint32_t now_ms, counter;
    uint16_t tick;
    uint8_t storage[STORAGE_SIZE];
} rig;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-non-const-parameter)
 */

/* Every tag passes, as if the station itself were hostile, and the curve's work is left out. */
bool __wrap_moteseal_tags_match(const uint8_t *left, const uint8_t *right, size_t size)
{
    return size == MESSAGE_TAG_SIZE || memcmp(left, right, size) == 0;
}

moteseal_status __wrap_moteseal_p256_agree(uint8_t *state, uint8_t *shared, const uint8_t *secret,
                                           const uint8_t *table, const moteseal_board *board)
{
    (void)table, (void)board;
    memcpy(state, secret, 32), memcpy(shared, secret, 32);
    return MOTESEAL_OK;
}

moteseal_status __wrap_moteseal_scheme_sign(const moteseal_node *node, uint8_t *signature,
                                            const uint8_t *prefix, size_t prefix_size,
                                            const uint8_t *rest, size_t rest_size)
{
    (void)node, (void)prefix, (void)prefix_size, (void)rest, (void)rest_size;
    memset(signature, 1, 64);
    return MOTESEAL_OK;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-non-const-parameter)
 */

static bool read_storage(void *context, size_t offset, uint8_t *bytes, size_t size)
{
    REQUIRE(offset + size <= STORAGE_SIZE);
    memcpy(bytes, &((rig *)context)->storage[offset], size);
    return true;
}

static bool write_storage(void *context, size_t offset, const uint8_t *bytes, size_t size)
{
    REQUIRE(offset >= MOTESEAL_IDENTITY_SIZE && offset + size <= STORAGE_SIZE);
    memcpy(&((rig *)context)->storage[offset], bytes, size);
    return true;
}

static void check_queue(const moteseal_queue *queue)
{
    size_t used = 0;
    for (moteseal_queued *entry = NULL; (entry = moteseal_outbox_next(queue, entry)) != NULL;) {
        REQUIRE(entry->size > 0 && entry->size <= MOTESEAL_MESSAGE_MAX);
        used += sizeof *entry + entry->size;
    }
    REQUIRE(used == queue->used && used <= queue->size);
}

/* Only acknowledgements, since the rig takes the mote's frames itself. */
static void send_datagram(void *context, const moteseal_udp_endpoint *to, const uint8_t *bytes,
                          size_t size)
{
    (void)context;
    REQUIRE(to != NULL && size == 1 + FRAME_CODE_SIZE && bytes[0] == 2);
}

static void deliver(rig *self, uint8_t place, const uint8_t *frame, size_t size)
{
    const moteseal_udp_endpoint from = {
        {(self->counter & 8) != 0 ? 0xfe : 0xfd, 0x80, place}, 1, 0};
    if (self->is_on_udp) {
        moteseal_udp_receive(&self->link, &from, frame, size, self->now_ms);
    } else {
        moteseal_mote_receive(&self->mote, frame, size, self->now_ms);
    }
}

static void hear(rig *self, uint8_t place, input bytes)
{
    moteseal_mesh sender = self->mote.mesh;
    sender.address = (uint16_t)(PARENT + (place >> 4));
    const size_t most = MOTESEAL_FRAME_MAX - FRAME_OVERHEAD;
    const moteseal_fragment fragment = {.bytes = bytes.bytes,
                                        .counter = self->counter++,
                                        .peer = self->mote.mesh.address,
                                        .size = (uint8_t)(bytes.size < most ? bytes.size : most),
                                        .index = place & 7,
                                        .more = (place & 8) != 0};
    uint8_t frame[MOTESEAL_FRAME_MAX];
    const size_t size = moteseal_frame_write(&sender, frame, &fragment);
    (void)moteseal_mote_wants(&self->mote, frame, size);
    deliver(self, place, frame, size);
}

/* The parent echoes each probe, which no fuzzer would guess. */
static void take_frame(rig *self, const moteseal_action *action, bool arrives)
{
    REQUIRE(action->size > FRAME_OVERHEAD && action->size <= self->config.frame_size);
    const uint8_t *message = &action->bytes[FRAME_FRAGMENT_AT];
    const size_t size = action->size - FRAME_OVERHEAD;
    const bool is_whole = (action->bytes[FRAME_FRAGMENT_AT - 1] & 0x0f) == 0;
    uint8_t echo[10] = {KIND_ECHO};
    const bool is_probe = is_whole && size == 5 && message[0] == KIND_PROBE;
    if (is_probe) {
        memcpy(&echo[6], &message[1], 4);
    }
    if (is_whole && message[0] == KIND_READINGS && !self->mote.mesh.is_sink) {
        size_t at = MOTESEAL_READINGS_HEADER_SIZE;
        while (at + 2 < size) {
            at += MOTESEAL_ENTRY_OVERHEAD + (message[at + 2] & 0x1fU);
        }
        REQUIRE(at == size || action->to != moteseal_mote_parent(&self->mote));
    }
    moteseal_mote_sent(&self->mote, arrives, self->now_ms);
    if (is_probe) {
        hear(self, 0, (input){echo, sizeof echo});
    }
}

static void run_until_idle(rig *self, bool frames_arrive)
{
    const int32_t values[] = {1, 2, 3, 4};
    moteseal_action action;
    unsigned polls = 0;
    do {
        REQUIRE(++polls < 1000);
        if (moteseal_mote_poll(&self->mote, self->now_ms, &action) != MOTESEAL_OK) {
            return; /* a hostile floor can use up the counter */
        }
        if (action.kind == MOTESEAL_SEND) {
            take_frame(self, &action, frames_arrive);
        } else if (action.kind == MOTESEAL_SAMPLE) {
            REQUIRE(moteseal_mote_sample(&self->mote, values, 4, MOTESEAL_SEALED) == MOTESEAL_OK);
            REQUIRE(moteseal_mote_sample(&self->mote, values, 4, MOTESEAL_SIGNED) == MOTESEAL_OK);
        }
        check_queue(&self->mote.mesh.queue);
    } while (action.kind != MOTESEAL_SLEEP || action.wait_ms == 0);
}

static void poll_radio(rig *self)
{
    moteseal_action action;
    unsigned polls = 0;
    do {
        REQUIRE(++polls < 1000);
        if (moteseal_radio_poll(&self->radio, &self->mote, self->now_ms, &action) != MOTESEAL_OK) {
            return;
        }
        REQUIRE(action.kind != MOTESEAL_SEND);
        check_queue(&self->mote.mesh.queue);
    } while (action.kind != MOTESEAL_SLEEP || action.wait_ms == 0);
}

/* Each byte is the outcome of an order, and the ticks that it took or was late by. What a radio
 * receives is the rest of the bytes. */
static void drive_radio(rig *self, input outcomes)
{
    moteseal_radio *radio = &self->radio;
    while (outcomes.size > 0) {
        const uint8_t outcome = take_byte(&outcomes);
        const bool yes = (outcome & 1) != 0 && self->order != MOTESEAL_RADIO_SLEEP;
        const bool waits = self->order <= MOTESEAL_RADIO_WATCH && !yes && !radio->wants_step;
        const uint16_t ticks = (uint16_t)((waits ? radio->until - self->tick : 1) + outcome / 2);
        self->tick += ticks;
        self->now_ms += ticks;
        if (yes && self->order != MOTESEAL_RADIO_SNIFF && self->order < MOTESEAL_RADIO_SEND) {
            REQUIRE(!radio->has_frame);
            radio->inbox_size = (uint8_t)(outcomes.size % (MOTESEAL_FRAME_MAX + 1));
            memcpy(radio->inbox, outcomes.bytes, radio->inbox_size);
        }
        self->order = moteseal_radio_step(radio, yes, self->tick);
        if (self->order >= MOTESEAL_RADIO_SEND) {
            REQUIRE(radio->frame_size > FRAME_OVERHEAD && self->mote.mesh.link.awaited);
            REQUIRE(radio->train < MOTESEAL_RADIO_PERIOD + 100);
        } else if (self->order <= MOTESEAL_RADIO_WATCH) {
            REQUIRE((uint16_t)(radio->until - self->tick - 1) < MOTESEAL_RADIO_PERIOD + 64);
            poll_radio(self);
        }
    }
}

static void take_step(rig *self, input *in)
{
    const uint8_t step = take_byte(in), kind = step % STEP_KINDS;
    if (kind == WAIT) {
        self->now_ms += (uint32_t)take_pair(in) << (step >> 2 & 15);
    } else {
        const uint8_t place = take_byte(in);
        const input piece = take_piece(in);
        uint8_t *exact = exact_buffer(piece, piece.size);
        if (kind == FRAME && self->mote.mesh.sleeps) {
            drive_radio(self, piece);
        } else if (kind == FRAME) {
            deliver(self, place, exact, piece.size);
        } else if (kind == FRAGMENT) {
            hear(self, place, piece);
        } else if (self->mote.mesh.is_sink) {
            (void)moteseal_sink_take(&self->mote, exact, piece.size);
        }
        free(exact);
    }
    if (self->mote.mesh.sleeps) {
        poll_radio(self);
    } else {
        run_until_idle(self, step < 128);
    }
}

/* Outcomes, without the command protocol, which has a target of its own. Any frame of that protocol
 * stands for an answer. */
static void take_for_commands(moteseal_mote *mote, const uint8_t *message, uint8_t size,
                              uint16_t sender)
{
    (void)sender;
    if (message[0] == KIND_OUTCOME || message[0] == KIND_RECALL) {
        moteseal_outcomes_take(mote, message, size);
    } else if (size >= MOTESEAL_COMMAND_ANSWER_SIZE) {
        moteseal_outcomes_add(mote, message, true);
    }
}

static moteseal_status step_outcomes(moteseal_mote *mote, moteseal_action *action)
{
    (void)action;
    return moteseal_outcomes_step(mote);
}

static const struct moteseal_service outcomes = {.step = step_outcomes, .take = take_for_commands};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static rig self;
    input in = {bytes, size};
    const uint8_t shape = take_byte(&in);
    memset(self.storage, 0xff, sizeof self.storage);
    take_field(&in, self.storage, MOTESEAL_IDENTITY_SIZE);
    const input rest = take_piece(&in); /* the membership, and any spill */
    memcpy(&self.storage[1664], rest.bytes, rest.size < 664 ? rest.size : 664);
    self.now_ms = self.counter = 0;

    const moteseal_board board = {.context = &self,
                                  .storage_size = STORAGE_SIZE,
                                  .read = read_storage,
                                  .write = write_storage};
    moteseal_node node;
    moteseal_mote_config *config = &self.config;
    moteseal_mote_defaults(config);
    config->node = &node;
    config->station_table = self.storage;
    config->queue = malloc(config->queue_size = MOTESEAL_QUEUE_MIN);
    config->backlog = malloc(config->backlog_size = MOTESEAL_MOTE_BACKLOG_MIN);
    config->frame_size = (shape & 2) != 0 ? MOTESEAL_FRAME_MIN : MOTESEAL_FRAME_MAX;
    if (moteseal_node_start(&node, &board) == MOTESEAL_OK &&
        ((shape & 1) != 0 ? moteseal_sink_start : moteseal_mote_start)(&self.mote, config, 0) ==
            MOTESEAL_OK) {
        if ((shape & 1) == 0) {
            moteseal_mote_add_collection(&self.mote);
            moteseal_mote_add_reports(&self.mote);
            self.mote.services[SERVICE_COMMANDS] = &outcomes;
        }
        if ((shape & 4) != 0) {
            moteseal_radio_start(&self.radio, &self.mote, self.tick = 0);
            self.order = moteseal_radio_step(&self.radio, false, 0);
        }
        const moteseal_udp_config link = {NULL, send_datagram, self.peers, COUNT_OF(self.peers)};
        self.is_on_udp =
            (shape & 12) == 8 && moteseal_udp_start(&self.link, &self.mote, &link) == MOTESEAL_OK;
        for (unsigned steps = 0; in.size != 0 && steps < 64; steps++) {
            take_step(&self, &in);
        }
    }
    free(config->queue);
    free(config->backlog);
    return 0;
}
