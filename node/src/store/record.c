#include "record.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../base/secrets.h"
#include "../base/word.h"
#include "../base/yield.h"
#include "blocks.h"
#include "moteseal/wipe.h"

/* A slot is a head word (version, then sequence number), the value, and a checksum of both. */
#define VERSION 1U
#define SEQUENCE_BITS 24
#define LAST_SEQUENCE UINT32_C(0xffffff)
#define UNSOUND UINT32_C(0xffffffff)
#define CHUNK_SIZE 64U

/* The sequence number of a slot that is sound but holds no value. */
#define FILLER 0U

/* One load or save. The first failure sticks, and nothing is written after it. */
typedef struct access {
    const moteseal_board *board;
    const moteseal_record *record;
    size_t slot_size;
    moteseal_status status;
} access;

/* Of a slot that is to be written. */
typedef struct contents {
    uint8_t head[MOTESEAL_WORD_SIZE];
    uint8_t checksum[MOTESEAL_WORD_SIZE];
    const uint8_t *value;
} contents;

typedef struct bank {
    size_t start;
    size_t newest;     /* the offset of the slot with the greatest sequence number */
    size_t next;       /* the offset of the slot to write next, or 0 if the bank must be cleared */
    uint32_t sequence; /* of the newest slot, or FILLER if the bank holds no value */
    bool intact;       /* it holds a value, and nothing suggests that a later one was lost */
} bank;

static const uint8_t blank_word[MOTESEAL_WORD_SIZE] = {0xff, 0xff, 0xff, 0xff};

static void require(access *io, bool condition)
{
    if (!condition && io->status == MOTESEAL_OK) {
        io->status = MOTESEAL_STORAGE_FAILED;
    }
}

static bool is_flash(const access *io)
{
    return io->board->page_size != 0;
}

static bool has_blocks(const access *io)
{
    return MOTESEAL_WRITE_SIZE(io->board) != 0;
}

/* A block that cannot be read may only be torn. As zeros it is neither blank nor a sound slot, so
 * it counts as any other damage does. */
static void read_bytes(access *io, size_t offset, void *bytes, size_t size)
{
    moteseal_yield(io->board);
    if (!io->board->read(io->board->context, offset, bytes, size)) {
        memset(bytes, 0, size);
        require(io, has_blocks(io));
    }
}

/* Here and below, null stands for blank bytes. */
static bool holds(access *io, size_t offset, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        uint32_t chunk[CHUNK_SIZE / MOTESEAL_WORD_SIZE];
        const size_t taken = size < CHUNK_SIZE ? size : CHUNK_SIZE;
        read_bytes(io, offset, chunk, taken);
        if (bytes != NULL) {
            if (memcmp(chunk, bytes, taken) != 0) {
                return false;
            }
            bytes += taken;
        } else {
            uint32_t set = UINT32_MAX;
            const uint32_t *word = chunk;
            for (size_t left = taken; left > 0; left -= sizeof *word) {
                set &= *word++;
            }
            if (set != UINT32_MAX) {
                return false;
            }
        }
        offset += taken;
        size -= taken;
    }
    return true;
}

/* A word or a block at a time, which is all that a board must support. Then it reads them back. */
MOTESEAL_SMALL static void write_bytes(access *io, size_t offset, const uint8_t *bytes, size_t size)
{
    const moteseal_board *board = io->board;
    const size_t step = has_blocks(io) ? MOTESEAL_WRITE_SIZE(board) : MOTESEAL_WORD_SIZE;
    bool written = io->status == MOTESEAL_OK;
    for (size_t done = 0; written && done < size; done += step) {
        moteseal_yield(board);
        written = board->write(board->context, offset + done,
                               bytes == NULL ? blank_word : &bytes[done], step);
    }
    require(io, written && holds(io, offset, bytes, size));
}

/* Gives the slot's sequence number if it is sound and that is at least `least`, and otherwise
 * UNSOUND. It copies the value unless `value` is null. */
MOTESEAL_SMALL static uint32_t read_slot(access *io, size_t offset, uint32_t least, uint8_t *value)
{
    uint8_t chunk[CHUNK_SIZE];
    read_bytes(io, offset, chunk, MOTESEAL_WORD_SIZE);
    /* That of another version comes out beyond LAST_SEQUENCE. */
    chunk[0] ^= VERSION;
    const uint32_t sequence = moteseal_word_decode(chunk);
    chunk[0] ^= VERSION;
    if (sequence < least) {
        return UNSOUND;
    }
    uint32_t checksum = io->record->checksum(0, chunk, MOTESEAL_WORD_SIZE);
    offset += MOTESEAL_WORD_SIZE;
    for (size_t left = io->record->value_size; left > 0;) {
        const size_t taken = value != NULL || left < CHUNK_SIZE ? left : CHUNK_SIZE;
        uint8_t *const bytes = value != NULL ? value : chunk;
        read_bytes(io, offset, bytes, taken);
        checksum = io->record->checksum(checksum, bytes, taken);
        offset += taken;
        left -= taken;
    }
    read_bytes(io, offset, chunk, MOTESEAL_WORD_SIZE);
    if (moteseal_word_decode(chunk) != checksum) {
        return UNSOUND;
    }
    if (sequence > LAST_SEQUENCE && io->status == MOTESEAL_OK) {
        io->status = MOTESEAL_UNKNOWN_VERSION;
    }
    return sequence;
}

MOTESEAL_ONE_COPY static bool is_sound(access *io, size_t offset)
{
    return read_slot(io, offset, FILLER, NULL) != UNSOUND;
}

MOTESEAL_SMALL static void compose(const access *io, contents *slot, uint32_t sequence,
                                   const uint8_t *value)
{
    const moteseal_record *record = io->record;
    const size_t step = value == NULL ? MOTESEAL_WORD_SIZE : record->value_size;
    slot->value = value;
    moteseal_word_encode(slot->head, (uint32_t)VERSION << SEQUENCE_BITS | sequence);
    uint32_t checksum = record->checksum(0, slot->head, sizeof slot->head);
    for (size_t done = 0; done < record->value_size; done += step) {
        checksum = record->checksum(checksum, value == NULL ? blank_word : value, step);
    }
    moteseal_word_encode(slot->checksum, checksum);
}

static uint8_t byte_of(const contents *slot, size_t value_size, size_t at)
{
    if (at < sizeof slot->head) {
        return slot->head[at];
    }
    at -= sizeof slot->head;
    if (at < value_size) {
        return slot->value != NULL ? slot->value[at] : 0xff;
    }
    return at - value_size < sizeof slot->checksum ? slot->checksum[at - value_size] : 0xff;
}

/* The head goes first, so a slot that was begun never looks blank, whatever its value. */
MOTESEAL_OWN_FRAME static void write_blocks(access *io, size_t offset, const contents *slot)
{
    const size_t step = MOTESEAL_WRITE_SIZE(io->board);
    moteseal_block block;
    for (size_t done = 0; done < io->slot_size; done += step) {
        for (size_t i = 0; i < step; i++) {
            block.bytes[i] = byte_of(slot, io->record->value_size, done + i);
        }
        write_bytes(io, offset + done, block.bytes, step);
    }
    moteseal_wipe(&block, sizeof block);
}

MOTESEAL_ONE_COPY static void write_slot(access *io, size_t offset, const contents *slot)
{
    if (has_blocks(io)) {
        write_blocks(io, offset, slot);
        return;
    }
    const size_t size = io->record->value_size;
    write_bytes(io, offset, slot->head, sizeof slot->head);
    write_bytes(io, offset + sizeof slot->head, slot->value, size);
    write_bytes(io, offset + sizeof slot->head + size, slot->checksum, sizeof slot->checksum);
}

MOTESEAL_ONE_COPY static void write_filler(access *io, size_t offset)
{
    contents filler;
    compose(io, &filler, FILLER, NULL);
    write_slot(io, offset, &filler);
}

static bool has_slot_at(const access *io, const bank *copy, size_t offset)
{
    return offset - copy->start + io->slot_size <= io->record->bank_size;
}

static size_t next_in_ring(const access *io, const bank *copy, size_t offset)
{
    offset += io->slot_size;
    return has_slot_at(io, copy, offset) ? offset : copy->start;
}

/* Checksums are most of the work. So this goes backwards, which mostly meets the newest slot first,
 * and checks only a slot that claims to be newer still, or to be of another version. */
static void scan_bank(access *io, bank *copy, size_t start)
{
    *copy = (bank){.start = start};
    size_t offset = start;
    while (has_slot_at(io, copy, offset)) {
        offset += io->slot_size;
    }
    size_t unused = offset; /* on flash, where the blank slots at the end begin */
    size_t older = 0;       /* another slot that was found sound */
    while (offset != start) {
        const bool at_end = offset == unused;
        offset -= io->slot_size;
        if (at_end && is_flash(io) && holds(io, offset, NULL, io->slot_size)) {
            unused = offset;
            continue;
        }
        const uint32_t sequence = read_slot(io, offset, copy->sequence, NULL);
        if (sequence != UNSOUND) {
            copy->sequence = sequence;
            older = copy->newest;
            copy->newest = offset;
        }
    }
    if (copy->sequence == FILLER) {
        return;
    }
    /* Flash is appended to until it is full. EEPROM is a ring in which every slot is sound. */
    if (is_flash(io)) {
        copy->next = has_slot_at(io, copy, unused) ? unused : 0;
        copy->intact = unused == copy->newest + io->slot_size;
    } else {
        copy->next = next_in_ring(io, copy, copy->newest);
        copy->intact = copy->next == older || is_sound(io, copy->next);
    }
}

/* Scans both banks, and gives the index of the one that has the value. A save writes that one
 * last, so that whenever power is cut, one bank is both intact and as new as the other. */
static size_t find_keeper(access *io, bank banks[2])
{
    scan_bank(io, &banks[0], io->record->start);
    scan_bank(io, &banks[1], io->record->start + io->record->bank_size);
    size_t keeper = banks[1].sequence > banks[0].sequence ||
                    (banks[1].sequence == banks[0].sequence && banks[1].intact);
    if (banks[keeper].sequence == FILLER) {
        require(io, holds(io, io->record->mark, NULL, MOTESEAL_WORD_SIZE));
    } else {
        require(io, banks[keeper].intact);
    }
    return keeper;
}

static void clear_bank(access *io, const bank *copy)
{
    if (is_flash(io)) {
        for (size_t done = 0; done < io->record->bank_size; done += io->board->page_size) {
            moteseal_yield(io->board);
            require(io, io->status == MOTESEAL_OK &&
                            io->board->erase(io->board->context, copy->start + done));
        }
        /* A worn page may keep some bits, which would later be taken for a lost slot. */
        require(io, holds(io, copy->start, NULL, io->record->bank_size));
    } else {
        for (size_t offset = copy->start; has_slot_at(io, copy, offset); offset += io->slot_size) {
            write_filler(io, offset);
        }
    }
}

static void save_to_bank(access *io, const bank *copy, const contents *slot)
{
    size_t offset = copy->next;
    if (offset == 0) {
        clear_bank(io, copy);
        offset = copy->start;
    } else if (!is_flash(io)) {
        /* An old slot that has decayed would pass for a lost one once it follows the newest. */
        size_t following = next_in_ring(io, copy, offset);
        if (following != copy->newest && !is_sound(io, following)) {
            write_filler(io, following);
        }
    }
    write_slot(io, offset, slot);
}

static size_t slot_size_on(const moteseal_board *board, const moteseal_record *record)
{
    return moteseal_whole_blocks(MOTESEAL_WRITE_SIZE(board),
                                 record->value_size + MOTESEAL_SLOT_OVERHEAD);
}

moteseal_status moteseal_record_load(const moteseal_board *board, const moteseal_record *record,
                                     uint8_t *value)
{
    access io = {board, record, slot_size_on(board, record), MOTESEAL_OK};
    bank banks[2];
    const bank *keeper = &banks[find_keeper(&io, banks)];
    if (io.status == MOTESEAL_OK && keeper->sequence != FILLER) {
        /* The value is checked again, since a torn cell need not read the same twice. */
        require(&io, read_slot(&io, keeper->newest, FILLER, value) == keeper->sequence);
    }
    return io.status;
}

moteseal_status moteseal_record_save(const moteseal_board *board, const moteseal_record *record,
                                     const uint8_t *value)
{
    access io = {board, record, slot_size_on(board, record), MOTESEAL_OK};
    bank banks[2];
    size_t keeper = find_keeper(&io, banks);
    uint32_t sequence = banks[keeper].sequence + 1;
    require(&io, sequence <= LAST_SEQUENCE);
    contents slot;
    compose(&io, &slot, sequence, value);
    save_to_bank(&io, &banks[1 - keeper], &slot);
    save_to_bank(&io, &banks[keeper], &slot);
    if (holds(&io, record->mark, NULL, MOTESEAL_WORD_SIZE)) {
        const uint8_t set[MOTESEAL_WORD_SIZE] = {0};
        if (has_blocks(&io)) {
            require(&io, io.status == MOTESEAL_OK &&
                             moteseal_blocks_write(board, record->mark, set, sizeof set) &&
                             holds(&io, record->mark, set, sizeof set));
        } else {
            write_bytes(&io, record->mark, set, sizeof set);
        }
    }
    return io.status;
}
