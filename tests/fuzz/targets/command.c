/* A node in any mode hears frames, waits and reboots. It must accept only what was signed, accept
 * nothing twice, deliver only what it accepted, and always fall idle. */
#include "../../../node/src/command/attest.h"
#include "../../../node/src/command/chain.h"
#include "../../../node/src/command/links.h"
#include "../../../node/src/command/paper_hints.h"
#include "../../../node/src/command/revoked.h"
#include "../../../node/src/command/terms.h"
#include "../../../node/src/store/map.h"
#include "storage.h"

#include "command_modes.inc"

enum {
    FRAME,
    REMARK,
    WAIT,
    REBOOT,
    STORED_LEDGER,
    SUMMARY,
    AWAITED_CHUNK,
    STEP_KINDS
};
enum {
    STEPS_MAX = 24,
    NEIGHBOURS = 12,
    LINK_SIZE = 18,
    LINKS_AT = 12,
    CLAIM_SIZE = 11
};

/* A hint or a voucher that the node heard, and the neighbour whose key tagged it, if one did. */
typedef struct remark {
    uint8_t kind, link, digest[MOTESEAL_SHORT_DIGEST_SIZE];
} remark;

typedef struct mote {
    storage memory;
    moteseal_node node;
    moteseal_commands commands;
    moteseal_command_config config;
    moteseal_paper_state paper;
    moteseal_command_now now;
    const moteseal_command_mode *mode;
    size_t mode_number;
    uint8_t provisioning[LINKS_AT + (1 + NEIGHBOURS) * LINK_SIZE + 4];
    input last_command;
    uint8_t claims[STEPS_MAX][CLAIM_SIZE]; /* the kind, signer, key and counter of each accepted */
    size_t claim_count, undelivered, next_offset;
    remark remarks[STEPS_MAX];
    size_t remark_count;
} mote;

static void *array_of(size_t count, size_t size)
{
    return exact_buffer((input){(const uint8_t *)"", 0}, count * size);
}

static void boot(mote *self)
{
    self->next_offset = SIZE_MAX;
    REQUIRE(moteseal_node_start(&self->node, &self->memory.board) == MOTESEAL_OK);
    REQUIRE(moteseal_command_start(&self->commands, self->mode, &self->config, &self->now) ==
            MOTESEAL_OK);
}

/* The node has address 1, and its neighbours those that follow. */
static void provision(uint8_t *image, size_t size)
{
    memcpy(image, "\1\0greenhouse", LINKS_AT + 1);
    image[1] = NEIGHBOURS;
    for (size_t link = 0; link <= NEIGHBOURS; link++) {
        memset(&image[LINKS_AT + 1 + link * LINK_SIZE], (int)link + 1, LINK_SIZE - 1);
    }
    append_checksum(image, size - 4);
}

static void set_up(mote *self, input *in)
{
    const size_t choice = take_byte(in), curve = choice / MODES % 2, mode = choice % MODES;
    const uint8_t sizes = take_byte(in), habits = take_byte(in);
    arithmetic_is_real = choice < (size_t)2 * MODES;
    *self = (mote){.mode = modes[curve][mode](), .mode_number = mode, .last_command = *in};
    self->last_command.size = 0;
    self->now = (moteseal_command_now){.ms = UINT32_MAX - 9000, .energy = habits};
    storage_open(&self->memory, MOTESEAL_COMMAND_EEPROM_SIZE_WITH_LIST, 0, MOTESEAL_ECDSA_P256);
    provision(self->provisioning, sizeof self->provisioning);

    moteseal_command_config *config = &self->config;
    moteseal_command_defaults(config);
    config->clockless = true; /* or inputs that set no time would verify nothing */
    config->answers = config->takes_long = true;
    config->verbs = 0x7fff;
    config->node = &self->node;
    config->table = table_for(curve, mode);
    config->provisioning = self->provisioning;
    config->queue_size = 1 + (sizes & 3);
    config->cache_size = sizes >> 2 & 3;
    config->suspects_size = sizes >> 4 & 3;
    config->burst = (uint8_t)(1 + 5 * (sizes >> 6));
    config->tolerated = habits & 1;
    config->queue = array_of(config->queue_size, sizeof *config->queue);
    config->hints = array_of(config->queue_size, sizeof *config->hints);
    config->cache = array_of(config->cache_size, sizeof *config->cache);
    config->suspects = array_of(config->suspects_size, sizeof *config->suspects);
    config->mode_state = &self->paper;
    self->paper.slots = array_of(config->queue_size, sizeof *self->paper.slots);
    self->paper.releases = habits & 2;
    self->paper.beta = 1 + (habits >> 2 & 1);
    boot(self);
}

static void tear_down(mote *self)
{
    free(self->config.queue);
    free(self->config.hints);
    free(self->config.cache);
    free(self->config.suspects);
    free(self->paper.slots);
    storage_close(&self->memory);
}

static void digest_of(input frame, uint8_t digest[MOTESEAL_SHA256_SIZE])
{
    moteseal_sha256 hash;
    moteseal_sha256_start(&hash);
    moteseal_sha256_add(&hash, frame.bytes, frame.size);
    moteseal_sha256_finish(&hash, digest);
}

/* The known ways to pass a forgery: vouchers for it from more neighbours than are tolerated, or in
 * the paper's hinted modes any hint for it. Neither works for a revocation. */
static bool may_be_fooled(const mote *self, input frame)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    digest_of(frame, digest);
    uint32_t vouchers = 0;
    bool hinted = false;
    for (const remark *next = self->remarks; next < &self->remarks[self->remark_count]; next++) {
        if (memcmp(next->digest, digest, sizeof next->digest) == 0) {
            vouchers |= next->kind == MOTESEAL_FRAME_VOUCHER ? moteseal_link_bit(next->link) : 0;
            hinted |= next->kind == MOTESEAL_FRAME_HINT;
        }
    }
    const size_t mode = self->mode_number;
    return !moteseal_frame_is_revocation(frame.bytes) &&
           (mode == VOUCHED
                ? __builtin_popcount(vouchers) > self->config.tolerated
                : hinted && (mode == BASIC || mode == ENHANCED || mode == ECDSA_ACCELERATED));
}

static void note_remark(mote *self, input frame, uint8_t link)
{
    if (frame.size >= MOTESEAL_ATTEST_HINT) {
        remark *next = &self->remarks[self->remark_count++];
        *next = (remark){.kind = frame.bytes[0], .link = link};
        memcpy(next->digest,
               &frame.bytes[next->kind == MOTESEAL_FRAME_HINT ? 1 : MOTESEAL_ATTEST_DIGEST],
               sizeof next->digest);
    }
}

/* Reads the terms for itself: this node has address 1, and no cluster. */
static void require_permitted(const mote *self, const uint8_t *frame)
{
    const uint8_t *terms = moteseal_frame_body(&self->commands, frame);
    const uint16_t target = moteseal_half_decode(&frame[13]),
                   scope = moteseal_half_decode(&terms[3]);
    REQUIRE(target == 0xffff || (target == 1 && (terms[0] & 0x10) == 0));
    REQUIRE(scope == 0xffff || (scope == 1 && (terms[0] & 0x20) == 0));
    REQUIRE((moteseal_half_decode(&terms[1]) & self->config.verbs) >> (terms[0] & 15) & 1);
}

static void require_authentic(const mote *self, input frame)
{
    REQUIRE(arithmetic_is_real ? is_genuine(frame) || may_be_fooled(self, frame)
                               : frame.bytes[frame.size - self->mode->signature_size] % 2 == 0);
}

static void note_accepted(mote *self, input frame)
{
    if (frame.bytes[0] == MOTESEAL_FRAME_ADDRESSED) {
        require_permitted(self, frame.bytes);
    }
    if ((moteseal_terms_flags(&self->commands, frame.bytes) & MOTESEAL_TERMS_LONG) != 0) {
        self->next_offset = 0;
    } else if (!moteseal_frame_is_revocation(frame.bytes)) {
        self->undelivered++;
    }
    for (size_t i = 0; i < self->claim_count; i++) {
        REQUIRE(memcmp(self->claims[i], frame.bytes, CLAIM_SIZE) != 0);
    }
    memcpy(self->claims[self->claim_count++], frame.bytes, CLAIM_SIZE);
}

static void poll_until_idle(mote *self)
{
    moteseal_command_action action;
    for (unsigned polls = 0;; polls++) {
        REQUIRE(polls < 100);
        const bool stores_list = self->commands.list == MOTESEAL_LIST_MISSING;
        if (moteseal_command_poll(&self->commands, &self->now, &action) != MOTESEAL_OK) {
            REQUIRE(stores_list && !self->commands.owes_answer); /* it was not what was hashed */
            boot(self);
            return;
        }
        REQUIRE(action.size <= MOTESEAL_COMMAND_FRAME_MAX);
        if (action.kind == MOTESEAL_COMMAND_IDLE) {
            break;
        }
        if (action.kind == MOTESEAL_COMMAND_DELIVER) {
            REQUIRE(self->undelivered-- > 0);
        } else if (action.kind == MOTESEAL_COMMAND_PIECE) {
            REQUIRE(action.offset == self->next_offset &&
                    action.size <= MOTESEAL_COMMAND_PIECE_MAX);
            self->next_offset = action.is_last ? SIZE_MAX : self->next_offset + action.size;
        } else if (action.kind == MOTESEAL_COMMAND_CHECKED &&
                   action.verdict == MOTESEAL_COMMAND_ACCEPTED) {
            require_authentic(self, (input){action.bytes, action.size});
            note_accepted(self, (input){action.bytes, action.size});
        } else if (action.kind == MOTESEAL_COMMAND_CHECKED &&
                   action.verdict >= MOTESEAL_COMMAND_OUT_OF_SCOPE &&
                   action.verdict <= MOTESEAL_COMMAND_RELAYED) {
            require_authentic(self, (input){action.bytes, action.size});
        }
    }
    REQUIRE(action.wait_ms > 0 && self->undelivered == 0);
}

/* Makes a hint, a voucher or an endorsement speak of the last command, under a true tag. */
static void make_plausible(mote *self, uint8_t *frame, size_t size, uint8_t link)
{
    const bool vouches = frame[0] == MOTESEAL_FRAME_VOUCHER;
    const bool attests = vouches || frame[0] == MOTESEAL_FRAME_ENDORSEMENT;
    const size_t head_size =
        MOTESEAL_ATTEST_HINT + (vouches ? 1U + 2U * self->mode->point_size : 0);
    uint8_t subject[MOTESEAL_SHA256_SIZE + 2] = {[MOTESEAL_SHA256_SIZE + 1] = 1};
    digest_of(self->last_command, subject);
    memcpy(&frame[attests ? MOTESEAL_ATTEST_DIGEST : 1], subject, MOTESEAL_SHORT_DIGEST_SIZE);
    if (!attests || size < head_size + 2 + MOTESEAL_TAG_SIZE) {
        return;
    }
    moteseal_half_encode(&frame[MOTESEAL_ATTEST_AUTHOR], 1 + link);
    moteseal_sha256 hash;
    moteseal_sha256_start(&hash);
    moteseal_sha256_add(&hash, frame, head_size);
    moteseal_sha256_add(&hash, self->last_command.bytes, vouches ? self->last_command.size : 0);
    moteseal_sha256_finish(&hash, subject);
    uint8_t *tag = &frame[size - MOTESEAL_TAG_SIZE];
    moteseal_half_encode(tag - 2, 1);
    moteseal_links_tag(&self->commands, link, subject, sizeof subject, tag);
}

static void hear(mote *self, input *in, uint8_t kind)
{
    const bool is_remark = kind == REMARK;
    const uint8_t sender = take_byte(in);
    const input heard = take_piece(in);
    uint8_t *frame = exact_buffer(heard, heard.size);
    const uint8_t link = is_remark ? 1 + sender % NEIGHBOURS : 0;
    if (is_remark && heard.size >= MOTESEAL_ATTEST_HINT) {
        make_plausible(self, frame, heard.size, link);
    }
    note_remark(self, (input){frame, heard.size}, link);
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    digest_of(heard, digest);
    if (kind == AWAITED_CHUNK) { /* as if a signer had announced these very bytes */
        memcpy(self->commands.chain.hash, digest, MOTESEAL_CHAIN_HASH_SIZE);
    }
    const moteseal_command_verdict verdict =
        moteseal_command_receive(&self->commands, frame, heard.size, sender, &self->now);
    REQUIRE(verdict != MOTESEAL_COMMAND_STOPPED);
    REQUIRE(verdict != MOTESEAL_COMMAND_ACCEPTED || is_remark ||
            memcmp(digest, self->commands.chain.hash, MOTESEAL_CHAIN_HASH_SIZE) == 0);
    if (verdict == MOTESEAL_COMMAND_QUEUED && !is_remark) {
        self->last_command = heard;
    }
    free(frame);
}

/* Any bytes at all, saved with true checksums and for this network. */
static void store_ledger(mote *self, input *in)
{
    uint8_t ledger[MOTESEAL_LEDGER_SIZE];
    input content = take_piece(in);
    memcpy(ledger, self->commands.ledger, 8);
    take_field(&content, &ledger[8], sizeof ledger - 8);
    ledger[12] &= 3; /* a version that it knows */
    for (size_t i = 0; i < sizeof ledger; i++) {
        ledger[i] = (uint8_t)~ledger[i];
    }
    moteseal_record record;
    REQUIRE(moteseal_map_ledger(&self->memory.board, &record) == MOTESEAL_OK);
    REQUIRE(moteseal_record_save(&self->memory.board, &record, ledger) == MOTESEAL_OK);
    self->claim_count = 0;
    boot(self);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size};
    mote self;
    set_up(&self, &in);
    for (unsigned steps = 0; in.size != 0 && steps < STEPS_MAX; steps++) {
        const uint8_t step = take_byte(&in), kind = step % STEP_KINDS;
        if (kind == WAIT) {
            self.now.ms += 16U * take_pair(&in);
            self.now.clock = take_word(&in);
        } else if (kind == REBOOT) {
            boot(&self);
        } else if (kind == STORED_LEDGER) {
            store_ledger(&self, &in);
        } else if (kind == SUMMARY) {
            uint8_t summary[MOTESEAL_COMMAND_SUMMARY_SIZE];
            moteseal_command_summarize(&self.commands, &self.now, summary);
            take_field(&in, summary, sizeof summary);
            moteseal_command_compare(&self.commands, summary);
        } else {
            hear(&self, &in, kind);
        }
        if (step < 128) { /* otherwise frames pile up, as they do during a verification */
            poll_until_idle(&self);
        }
    }
    tear_down(&self);
    return 0;
}
