/* What outlives a reboot: the window of obeyed commands, the last one's answer, and the latest
 * revocation. docs/formats/commands.md has the format. */
#ifndef MOTESEAL_COMMAND_LEDGER_H
#define MOTESEAL_COMMAND_LEDGER_H

#include "../base/word.h"
#include "mode.h"

/* Offsets in it. The start of the network's ID comes first. */
enum {
    MOTESEAL_LEDGER_HORIZON = 8,
    MOTESEAL_LEDGER_VERSION = 12,
    MOTESEAL_LEDGER_FLOOR = 14,
    MOTESEAL_LEDGER_ANSWER = 18,
    MOTESEAL_LEDGER_HAS_ANSWER = 35,
    MOTESEAL_LEDGER_WINDOW = 36,
    MOTESEAL_LEDGER_REVOCATION = 132,
};

/* Also takes in the export's briefings. */
MOTESEAL_MUST_USE moteseal_status moteseal_ledger_load(moteseal_commands *self);

MOTESEAL_MUST_USE moteseal_status moteseal_ledger_save(moteseal_commands *self);

/* Whether this revocation comes after the ledger's. */
bool moteseal_ledger_lacks(const moteseal_commands *self, const uint8_t *revocation);

/* Takes an authentic revocation, if it lacks it. */
void moteseal_ledger_adopt(moteseal_commands *self, const uint8_t *revocation);

/* A whole frame, or zeros if there has been none. */
static inline const uint8_t *moteseal_ledger_revocation(const moteseal_commands *self)
{
    return &self->ledger[MOTESEAL_LEDGER_REVOCATION];
}

/* For numbers of 4 bytes, as frames and the ledger hold them. */
int moteseal_words_compare(const uint8_t *left, const uint8_t *right);
void moteseal_word_raise(uint8_t *word, const uint8_t *least);

#endif
