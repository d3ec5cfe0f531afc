#include "revoked.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../base/rom.h"
#include "../base/yield.h"
#include "../store/blocks.h"
#include "../store/map.h"
#include "briefing.h"
#include "chain.h"
#include "ledger.h"
#include "links.h"

#define LONGEST_GAP 255U
#define PART_SIZE ((size_t)MOTESEAL_LIST_PART_SIZE)
#define LIST_SIZE (MOTESEAL_LIST_PARTS * PART_SIZE)

typedef char a_part_is_a_chunks_data[PART_SIZE == MOTESEAL_COMMAND_PIECE_MAX ? 1 : -1];

/* A long list is a bitmap in runs. Each begins with its kind and its length in bytes, less one. */
#define LITERAL 0x80U
#define ALL_SET 0x40U

static size_t stored_at(const moteseal_commands *self, size_t offset)
{
    const size_t block = MOTESEAL_WRITE_SIZE(moteseal_command_board(self));
    const size_t padding = moteseal_whole_blocks(block, PART_SIZE) - PART_SIZE;
    return self->list_at + offset + offset / PART_SIZE * padding;
}

MOTESEAL_ONE_COPY static bool read_list(const moteseal_commands *self, size_t offset,
                                        uint8_t *bytes, size_t size)
{
    const moteseal_board *board = moteseal_command_board(self);
    moteseal_yield(board);
    if (self->list == MOTESEAL_LIST_COMPILED) {
        moteseal_rom_read(bytes, moteseal_links_briefing(self) + sizeof(moteseal_briefing) + offset,
                          size);
        return true;
    }
    return board->read(board->context, stored_at(self, offset), bytes, size);
}

static bool is_in_runs(const moteseal_commands *self, uint16_t signer)
{
    uint16_t wanted = signer >> 3;
    uint8_t byte = 0;
    for (size_t at = 0; at < LIST_SIZE;) {
        if (!read_list(self, at++, &byte, 1)) {
            return true;
        }
        const bool is_literal = byte >= LITERAL;
        const uint8_t length = (uint8_t)((byte & (is_literal ? LITERAL - 1 : ALL_SET - 1)) + 1);
        if (wanted < length) {
            at += wanted;
            return is_literal ? at >= LIST_SIZE || !read_list(self, at, &byte, 1) ||
                                    (byte >> (signer & 7) & 1) != 0
                              : byte >= ALL_SET;
        }
        wanted -= length;
        at += is_literal ? length : 0;
    }
    return false;
}

static bool is_in_gaps(const moteseal_commands *self, uint16_t signer)
{
    const uint8_t *frame = moteseal_ledger_revocation(self);
    const uint8_t *end = &frame[MOTESEAL_COMMAND_FRAME_MAX - self->mode->signature_size];
    uint16_t number = MOTESEAL_FLEET_SIGNER;
    for (const uint8_t *gap = moteseal_frame_body(self, frame); gap < end; gap++) {
        number = (uint16_t)(number + (*gap == 0 ? LONGEST_GAP : *gap));
        if (*gap != 0 && number == signer) {
            return true;
        }
    }
    return false;
}

MOTESEAL_SMALL bool moteseal_is_revoked(const moteseal_commands *self, uint16_t signer)
{
    if (self->list == MOTESEAL_LIST_SHORT) {
        return is_in_gaps(self, signer);
    }
    return MOTESEAL_CHAINS && self->list >= MOTESEAL_LIST_STORED && is_in_runs(self, signer);
}

/* Each chunk holds the hash of the next, so they are made from the last. */
MOTESEAL_SMALL uint8_t moteseal_list_chunk(moteseal_commands *self, uint8_t index, uint8_t *frame)
{
    uint8_t size = MOTESEAL_CHUNK_NEXT;
    frame[0] = MOTESEAL_FRAME_CHUNK;
    frame[MOTESEAL_CHUNK_INDEX] = MOTESEAL_CHUNK_IS_LAST;
    for (uint8_t at = MOTESEAL_LIST_PARTS - 1;; at--) {
        frame[MOTESEAL_CHUNK_INDEX + 1] = at;
        /* What cannot be read gives a wrong hash. */
        (void)read_list(self, at * PART_SIZE, &frame[MOTESEAL_CHUNK_DATA], PART_SIZE);
        if (at == index) {
            return size;
        }
        moteseal_chain_hash(self, frame, size, &frame[MOTESEAL_CHUNK_NEXT]);
        frame[MOTESEAL_CHUNK_INDEX] = 0;
        size = MOTESEAL_CHUNK_SIZE;
    }
}

MOTESEAL_ONE_COPY static bool is_whole(moteseal_commands *self, uint8_t place, const uint8_t *hash)
{
    uint8_t frame[MOTESEAL_CHUNK_SIZE] = {0};
    self->list = place;
    moteseal_chain_hash(self, frame, moteseal_list_chunk(self, 0, frame), frame);
    return memcmp(frame, hash, MOTESEAL_CHAIN_HASH_SIZE) == 0;
}

MOTESEAL_SMALL void moteseal_list_open(moteseal_commands *self)
{
    const uint8_t *revocation = moteseal_ledger_revocation(self);
    const uint8_t *hash = moteseal_frame_body(self, revocation);
    if (revocation[0] != MOTESEAL_FRAME_LONG_REVOCATION) {
        self->list = MOTESEAL_LIST_SHORT;
    } else if (MOTESEAL_CHAINS && moteseal_briefing_has_list(self) &&
               is_whole(self, MOTESEAL_LIST_COMPILED, hash)) {
        return;
    } else if (!MOTESEAL_CHAINS || self->list_at == 0) {
        self->list = MOTESEAL_LIST_HOMELESS;
    } else if (!is_whole(self, MOTESEAL_LIST_STORED, hash)) {
        self->list = MOTESEAL_LIST_MISSING;
        moteseal_chain_open(self, hash);
    }
}

MOTESEAL_SMALL moteseal_status moteseal_list_store(const moteseal_commands *self, uint8_t index,
                                                   const uint8_t *data)
{
    const moteseal_board *board = moteseal_command_board(self);
    const size_t block = MOTESEAL_WRITE_SIZE(board);
    bool stored = true;
    if (index == 0 && board->page_size != 0) {
        for (size_t at = self->list_at; stored && at < stored_at(self, LIST_SIZE);
             at += board->page_size) {
            stored = board->erase(board->context, at);
        }
    }
#ifdef MOTESEAL_WRITE_SIZE_MAX
    moteseal_block padded = {.bytes = {0}};
    data = memcpy(padded.bytes, data, PART_SIZE);
#endif
    const size_t start = stored_at(self, index * PART_SIZE);
    const size_t step = block != 0 ? block : MOTESEAL_WORD_SIZE;
    for (size_t done = 0; stored && done < PART_SIZE; done += step) {
        moteseal_yield(board);
        stored = board->write(board->context, start + done, &data[done], step);
    }
    return stored ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}
