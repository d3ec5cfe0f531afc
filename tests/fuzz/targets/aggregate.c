/* A head hears orders and packets, seals readings and combines. It must obey no order without its
 * tag, or twice; seal once in a round; and write only frames that fit and are well-formed. */
#include "../../../node/src/aggregate/keys.h"
#include "input.h"

enum {
    FRAME,
    TAGGED_FRAME,
    SEAL,
    COMBINE,
    STEP_KINDS
};

typedef struct mote {
    moteseal_aggregate_member member;
    moteseal_aggregate_head state, *head;
    uint32_t round, sealed_round, serial;
} mote;

static bool is_order(uint8_t kind)
{
    return kind >= KIND_ASSIGNMENT && kind <= KIND_INQUIRY;
}

/* As an offer leaves it, without the cost of agreeing a key. */
static void start_epoch(mote *self)
{
    self->member = (moteseal_aggregate_member){.address = {0, 7}, .stage = STAGE_OFFERED};
    moteseal_hmac_prepare(&self->member.key, (const uint8_t *)"epoch", 5);
    self->sealed_round = self->serial = 0;
}

static void put_tag(const mote *self, uint8_t *frame, size_t size)
{
    if (size > TAG_SIZE && is_order(frame[0])) {
        moteseal_aggregate_derive(&frame[size - TAG_SIZE], TAG_SIZE, &self->member.key, LABEL_ORDER,
                                  frame, size - TAG_SIZE);
    } else if (size > LINK_CHECK_SIZE) {
        moteseal_aggregate_link_check(&frame[size - LINK_CHECK_SIZE], &self->member, frame,
                                      size - LINK_CHECK_SIZE);
    }
}

static void answer_inquiry(mote *self, uint32_t round)
{
    uint8_t single[MOTESEAL_AGGREGATE_PACKET_MAX];
    for (size_t sent = 0, size = 0; (size = moteseal_aggregate_next_single(self->head, single));) {
        REQUIRE(++sent <= self->head->capacity && size > PACKET_CIPHERTEXT + TAG_SIZE);
        REQUIRE(single[0] == KIND_SINGLE && moteseal_word_decode(&single[PACKET_ROUND]) == round);
    }
}

static void hear(mote *self, input heard, bool make_authentic)
{
    uint8_t *authentic = exact_buffer(heard, heard.size);
    put_tag(self, authentic, heard.size);
    uint8_t *frame =
        exact_buffer(make_authentic ? (input){authentic, heard.size} : heard, heard.size);
    const bool has_its_tag = memcmp(frame, authentic, heard.size) == 0;
    uint8_t before[sizeof self->member];
    memcpy(before, &self->member, sizeof before);

    const moteseal_aggregate_verdict verdict =
        moteseal_aggregate_receive(&self->member, self->head, frame, heard.size, self->round);
    const bool obeyed = verdict == MOTESEAL_AGGREGATE_ASSIGNED ||
                        verdict == MOTESEAL_AGGREGATE_RENEW || verdict == MOTESEAL_AGGREGATE_ASKED;
    if (!has_its_tag) {
        REQUIRE(!obeyed && verdict != MOTESEAL_AGGREGATE_KEPT);
        REQUIRE(memcmp(before, (const uint8_t *)&self->member, sizeof before) == 0);
    }
    if (obeyed) {
        const uint32_t serial = moteseal_word_decode(&frame[ORDER_SERIAL]);
        REQUIRE(serial > self->serial);
        self->serial = serial;
    }
    if (verdict == MOTESEAL_AGGREGATE_ASKED) {
        answer_inquiry(self, moteseal_word_decode(&frame[ORDER_BODY]));
    }
    free(frame);
    free(authentic);
}

static void seal(mote *self, input *in)
{
    const size_t count = take_byte(in) % (MOTESEAL_AGGREGATE_CHANNELS_MAX + 1);
    const input fields = take_bytes(in, count * sizeof(int32_t));
    int32_t *values = (int32_t *)exact_buffer(fields, count * sizeof(int32_t));
    uint8_t packet[MOTESEAL_AGGREGATE_PACKET_MAX], status[MOTESEAL_AGGREGATE_STATUS_SIZE], size = 0;
    if (moteseal_aggregate_seal(&self->member, packet, &size, self->round, values, count) ==
        MOTESEAL_OK) {
        REQUIRE(self->round > self->sealed_round && size <= sizeof packet);
        self->sealed_round = self->round;
        REQUIRE(moteseal_aggregate_tell_energy(&self->member, status, self->round, 1) ==
                MOTESEAL_OK);
        const moteseal_aggregate_verdict verdict =
            moteseal_aggregate_receive(&self->member, self->head, packet, size, self->round);
        REQUIRE(verdict == MOTESEAL_AGGREGATE_KEPT || verdict == MOTESEAL_AGGREGATE_IGNORED ||
                verdict == MOTESEAL_AGGREGATE_REPLAYED);
    }
    free(values);
}

static void combine(const mote *self)
{
    uint8_t frame[MOTESEAL_AGGREGATE_FRAME_MAX];
    const size_t size = moteseal_aggregate_combine(&self->member, self->head, frame, self->round);
    if (size == 0) {
        return;
    }
    const size_t slots = self->member.assignment[ASSIGNED_SLOTS];
    input bitmap = {&frame[AGGREGATE_BITMAP], (slots + 7) / 8};
    const size_t entries_at = AGGREGATE_BITMAP + bitmap.size;
    uint64_t contributors = 0;
    while (bitmap.size != 0) {
        contributors = contributors << 8 | take_byte(&bitmap);
    }
    const size_t entry_size = 1U + self->member.assignment[ASSIGNED_SLOT_SIZE];
    REQUIRE(contributors >> slots == 0 && frame[0] == KIND_AGGREGATE);
    REQUIRE(size == entries_at + (size_t)__builtin_popcountll(contributors) * entry_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size};
    const uint16_t capacity = take_byte(&in) % 12;
    const size_t kept_size = capacity * sizeof(moteseal_aggregate_kept);
    moteseal_aggregate_kept *kept = (moteseal_aggregate_kept *)exact_buffer(in, kept_size);
    mote self = {.head = capacity == 0 ? NULL : &self.state};
    moteseal_aggregate_head_start(&self.state, kept, capacity);
    start_epoch(&self);
    for (unsigned steps = 0; in.size != 0 && steps < 24; steps++) {
        const uint8_t step = take_byte(&in), kind = step % STEP_KINDS;
        if (step >= 128 && self.member.stage == STAGE_NO_EPOCH) {
            start_epoch(&self);
        }
        if (kind == FRAME || kind == TAGGED_FRAME) {
            hear(&self, take_piece(&in), kind == TAGGED_FRAME);
            continue;
        }
        self.round = take_word(&in);
        if (kind == SEAL) {
            seal(&self, &in);
        } else if (self.head != NULL) {
            combine(&self);
        }
    }
    free(kept);
    return 0;
}
