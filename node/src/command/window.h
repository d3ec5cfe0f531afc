/* Which commands a node has met. The window, in the ledger, has those that it obeyed, and decides
 * what is a replay. The trail, in RAM, has the latest that it verified, and only saves work.
 *
 * Both know a command by its mark: its time of issue, and then its signer. */
#ifndef MOTESEAL_COMMAND_WINDOW_H
#define MOTESEAL_COMMAND_WINDOW_H

#include "mode.h"

#define MOTESEAL_MARK_SIZE 6U

void moteseal_mark_of(const uint8_t *frame, uint8_t mark[MOTESEAL_MARK_SIZE]);

/* `size` is that of the list in bytes. */
bool moteseal_mark_is_listed(const uint8_t *mark, const uint8_t *list, size_t size);

/* Whether the command may have been obeyed already. `key_expiry` has 4 bytes, or is null if
 * unknown. */
bool moteseal_window_refuses(moteseal_commands *self, const uint8_t *mark,
                             const uint8_t *key_expiry);

/* From now on the window refuses the command, if it did not before. */
void moteseal_window_add(moteseal_commands *self, const uint8_t *mark);

/* Makes the window of a ledger of version 1 or 2 from its table of counters. */
void moteseal_window_convert(moteseal_commands *self);

bool moteseal_trail_has(const moteseal_commands *self, const uint8_t *mark);

/* Gives false if the command may have been on the trail before. */
bool moteseal_trail_add(moteseal_commands *self, const uint8_t *mark);

#endif
