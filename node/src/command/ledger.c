#include "ledger.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../store/map.h"
#include "briefing.h"
#include "links.h"
#include "window.h"

#define VERSION 3U
#define VERSION_WITHOUT_FLOOR 0U /* which is how version 1 is marked */

typedef char ledger_is_filled_exactly
    [MOTESEAL_LEDGER_ANSWER + MOTESEAL_COMMAND_ANSWER_SIZE == MOTESEAL_LEDGER_HAS_ANSWER &&
             MOTESEAL_LEDGER_WINDOW + MOTESEAL_COMMAND_WINDOW * MOTESEAL_MARK_SIZE ==
                 MOTESEAL_LEDGER_REVOCATION &&
             MOTESEAL_LEDGER_REVOCATION + MOTESEAL_COMMAND_FRAME_MAX == MOTESEAL_LEDGER_SIZE &&
             sizeof((moteseal_commands *)0)->ledger == MOTESEAL_LEDGER_SIZE
         ? 1
         : -1];

/* The ledger is mostly zeros, and is stored inverted: blank EEPROM then needs few writes, which
 * take milliseconds a byte. */
MOTESEAL_ONE_COPY static void invert(moteseal_commands *self)
{
    for (size_t i = 0; i < sizeof self->ledger; i++) {
        self->ledger[i] = (uint8_t)~self->ledger[i];
    }
}

MOTESEAL_ONE_COPY int moteseal_words_compare(const uint8_t *left, const uint8_t *right)
{
    return memcmp(left, right, MOTESEAL_WORD_SIZE);
}

MOTESEAL_ONE_COPY void moteseal_word_raise(uint8_t *word, const uint8_t *least)
{
    if (moteseal_words_compare(least, word) > 0) {
        memcpy(word, least, MOTESEAL_WORD_SIZE);
    }
}

bool moteseal_ledger_lacks(const moteseal_commands *self, const uint8_t *revocation)
{
    return moteseal_words_compare(&revocation[MOTESEAL_FRAME_COUNTER],
                                  &moteseal_ledger_revocation(self)[MOTESEAL_FRAME_COUNTER]) > 0;
}

MOTESEAL_ONE_COPY void moteseal_ledger_adopt(moteseal_commands *self, const uint8_t *revocation)
{
    if (moteseal_ledger_lacks(self, revocation)) {
        memcpy(&self->ledger[MOTESEAL_LEDGER_REVOCATION], revocation, MOTESEAL_COMMAND_FRAME_MAX);
        moteseal_word_raise(&self->ledger[MOTESEAL_LEDGER_HORIZON],
                            &revocation[MOTESEAL_FRAME_EXPIRY]);
    }
}

/* `found` is how reading the briefing ended. To have none is no failure. */
static moteseal_status adopt_briefing(moteseal_commands *self, const moteseal_briefing *briefing,
                                      moteseal_status found)
{
    if (found == MOTESEAL_OK) {
        moteseal_word_raise(&self->ledger[MOTESEAL_LEDGER_FLOOR], briefing->floor);
        moteseal_ledger_adopt(self, briefing->revocation);
    }
    return found == MOTESEAL_NOT_PROVISIONED ? MOTESEAL_OK : found;
}

static moteseal_status adopt_briefings(moteseal_commands *self, bool was_blank)
{
    moteseal_briefing briefing;
    const moteseal_status stored =
        adopt_briefing(self, &briefing, moteseal_briefing_stored(self, &briefing));
    /* A save that was cut may have left half of it, but only once the other bank had it all. */
    return stored != MOTESEAL_OK && was_blank
               ? stored
               : adopt_briefing(self, &briefing, moteseal_briefing_compiled(self, &briefing));
}

moteseal_status moteseal_ledger_load(moteseal_commands *self)
{
    moteseal_record record;
    moteseal_status status = moteseal_map_ledger(moteseal_command_board(self), &record);
    if (status == MOTESEAL_OK) {
        status = moteseal_record_load(moteseal_command_board(self), &record, self->ledger);
    }
    if (status != MOTESEAL_OK) {
        return status;
    }
    invert(self);
    uint8_t network[MOTESEAL_NETWORK_ID_SIZE];
    uint8_t *version = &self->ledger[MOTESEAL_LEDGER_VERSION];
    moteseal_links_network(self, network);
    const bool blank = memcmp(self->ledger, network, MOTESEAL_LEDGER_HORIZON) != 0;
    if (blank) {
        memset(self->ledger, 0, sizeof self->ledger);
        memcpy(self->ledger, network, MOTESEAL_LEDGER_HORIZON);
        *version = VERSION;
    }
    if (*version > VERSION) {
        return MOTESEAL_UNKNOWN_VERSION;
    }
    if (*version == VERSION_WITHOUT_FLOOR) {
        memset(&self->ledger[MOTESEAL_LEDGER_FLOOR], 0, MOTESEAL_WORD_SIZE);
    }
    if (*version != VERSION) {
        *version = VERSION;
        moteseal_window_convert(self);
    }
    return adopt_briefings(self, blank);
}

moteseal_status moteseal_ledger_save(moteseal_commands *self)
{
    const moteseal_board *board = moteseal_command_board(self);
    moteseal_record record;
    invert(self);
    const bool saved = moteseal_map_ledger(board, &record) == MOTESEAL_OK &&
                       moteseal_record_save(board, &record, self->ledger) == MOTESEAL_OK;
    invert(self);
    return saved ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}
