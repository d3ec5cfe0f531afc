#include "window.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "ledger.h"

/* A signer that has this many cells is refused anything older than they are, and replaces its own
 * oldest. So no single key can push the floor up to times of its choosing. */
#define MOST_OF_ONE_SIGNER 12U

/* Flags in a cell's signer, which only a converted table has. The first refuses all of the signer's
 * commands up to the cell's time, and the second all of its keys that expire before that time. */
#define LAST_COUNTER 0x80U
#define LATEST_KEY 0x40U

#define SIGNER_AT MOTESEAL_WORD_SIZE

/* The table of counters: the fleet's, and then each user's number, key's expiry and counter. */
enum {
    TABLE_AT = MOTESEAL_LEDGER_ANSWER,
    ENTRY_EXPIRY = 2,
    ENTRY_COUNTER = 6,
    ENTRY_SIZE = 10,
    TABLE_SIZE = MOTESEAL_WORD_SIZE + MOTESEAL_COMMAND_USERS_MAX * ENTRY_SIZE,
};

MOTESEAL_ONE_COPY void moteseal_mark_of(const uint8_t *frame, uint8_t mark[MOTESEAL_MARK_SIZE])
{
    memcpy(mark, &frame[MOTESEAL_FRAME_COUNTER], MOTESEAL_WORD_SIZE);
    mark[SIGNER_AT] = frame[MOTESEAL_FRAME_SIGNER];
    mark[SIGNER_AT + 1] = frame[MOTESEAL_FRAME_SIGNER + 1];
}

MOTESEAL_ONE_COPY bool moteseal_mark_is_listed(const uint8_t *mark, const uint8_t *list,
                                               size_t size)
{
    for (; size >= MOTESEAL_MARK_SIZE; size -= MOTESEAL_MARK_SIZE, list += MOTESEAL_MARK_SIZE) {
        if (memcmp(list, mark, MOTESEAL_MARK_SIZE) == 0) {
            return true;
        }
    }
    return false;
}

MOTESEAL_ONE_COPY static uint8_t *older(uint8_t *cell, uint8_t *other)
{
    return other == NULL || moteseal_words_compare(cell, other) < 0 ? cell : other;
}

/* The cell that the command would take, or null if it is refused. */
MOTESEAL_SMALL static uint8_t *find_cell(moteseal_commands *self, const uint8_t *mark,
                                         const uint8_t *key_expiry, uint8_t *owned)
{
    uint8_t *oldest = NULL;
    uint8_t *oldest_owned = NULL;
    if (moteseal_words_compare(mark, &self->ledger[MOTESEAL_LEDGER_FLOOR]) < 0) {
        return NULL;
    }
    for (uint8_t *cell = &self->ledger[MOTESEAL_LEDGER_WINDOW];
         cell < &self->ledger[MOTESEAL_LEDGER_REVOCATION]; cell += MOTESEAL_MARK_SIZE) {
        oldest = older(cell, oldest);
        if (cell[SIGNER_AT + 1] != mark[SIGNER_AT + 1]) {
            continue;
        }
        const uint8_t flags = cell[SIGNER_AT] ^ mark[SIGNER_AT];
        const int order = moteseal_words_compare(mark, cell);
        if (flags == 0) {
            ++*owned;
            oldest_owned = older(cell, oldest_owned);
        }
        if ((flags == 0 && order == 0) || (flags == LAST_COUNTER && order <= 0) ||
            (flags == LATEST_KEY && key_expiry != NULL &&
             moteseal_words_compare(key_expiry, cell) < 0)) {
            return NULL;
        }
    }
    if (*owned < MOST_OF_ONE_SIGNER) {
        return oldest;
    }
    return moteseal_words_compare(mark, oldest_owned) < 0 ? NULL : oldest_owned;
}

bool moteseal_window_refuses(moteseal_commands *self, const uint8_t *mark,
                             const uint8_t *key_expiry)
{
    uint8_t owned = 0;
    return find_cell(self, mark, key_expiry, &owned) == NULL;
}

MOTESEAL_SMALL void moteseal_window_add(moteseal_commands *self, const uint8_t *mark)
{
    uint8_t owned = 0;
    uint8_t *cell = find_cell(self, mark, NULL, &owned);
    if (cell == NULL) {
        return;
    }
    const bool is_oldest = moteseal_words_compare(mark, cell) < 0;
    if (owned < MOST_OF_ONE_SIGNER) {
        const uint32_t dropped = moteseal_word_decode(is_oldest ? mark : cell);
        uint8_t floor[MOTESEAL_WORD_SIZE];
        moteseal_word_encode(floor, dropped != UINT32_MAX ? dropped + 1 : dropped);
        moteseal_word_raise(&self->ledger[MOTESEAL_LEDGER_FLOOR], floor);
    }
    if (!is_oldest) {
        memcpy(cell, mark, MOTESEAL_MARK_SIZE);
    }
}

MOTESEAL_ONE_COPY static void add_flagged(moteseal_commands *self, const uint8_t *entry,
                                          uint8_t time_at, uint8_t flag)
{
    uint8_t mark[MOTESEAL_MARK_SIZE];
    memcpy(mark, &entry[time_at], MOTESEAL_WORD_SIZE);
    mark[SIGNER_AT] = entry[0] ^ flag;
    mark[SIGNER_AT + 1] = entry[1];
    moteseal_window_add(self, mark);
}

MOTESEAL_SMALL void moteseal_window_convert(moteseal_commands *self)
{
    uint8_t table[ENTRY_COUNTER + TABLE_SIZE] = {0}; /* the fleet's counter ends a whole entry */
    memcpy(&table[ENTRY_COUNTER], &self->ledger[TABLE_AT], TABLE_SIZE);
    memset(&self->ledger[TABLE_AT], 0, TABLE_SIZE);
    for (const uint8_t *entry = table; entry < &table[sizeof table]; entry += ENTRY_SIZE) {
        add_flagged(self, entry, ENTRY_EXPIRY, LATEST_KEY);
        add_flagged(self, entry, ENTRY_COUNTER, LAST_COUNTER);
    }
}

bool moteseal_trail_has(const moteseal_commands *self, const uint8_t *mark)
{
    return moteseal_mark_is_listed(mark, self->trail, self->trail_size);
}

bool moteseal_trail_add(moteseal_commands *self, const uint8_t *mark)
{
    const bool is_new = moteseal_words_compare(mark, self->forgotten) > 0;
    const size_t kept = sizeof self->trail - MOTESEAL_MARK_SIZE;
    moteseal_word_raise(self->forgotten, &self->trail[kept]);
    memmove(&self->trail[MOTESEAL_MARK_SIZE], self->trail, kept);
    memcpy(self->trail, mark, MOTESEAL_MARK_SIZE);
    if (self->trail_size <= kept) {
        self->trail_size += MOTESEAL_MARK_SIZE;
    }
    return is_new;
}
