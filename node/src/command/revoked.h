/* Who is revoked. A short list is in the revocation's frame. A long one is stored once, in place:
 * it counts only while it matches the hash in the ledger, so a torn one is fetched again. */
#ifndef MOTESEAL_COMMAND_REVOKED_H
#define MOTESEAL_COMMAND_REVOKED_H

#include "mode.h"

/* Where the list is, as `list` in moteseal_commands. Those from STORED on can be served. */
enum {
    MOTESEAL_LIST_SHORT,
    MOTESEAL_LIST_MISSING,
    MOTESEAL_LIST_HOMELESS, /* storage has no room for it */
    MOTESEAL_LIST_STORED,
    MOTESEAL_LIST_COMPILED,
};

/* Finds the list of the ledger's revocation, or else begins to fetch it. */
void moteseal_list_open(moteseal_commands *self);

/* False while the list is missing, and true if it cannot be read. */
bool moteseal_is_revoked(const moteseal_commands *self, uint16_t signer);

/* Writes a chunk of a long list that the node holds, and gives its size. */
uint8_t moteseal_list_chunk(moteseal_commands *self, uint8_t index, uint8_t *frame);

/* Stores the data of a chunk. They come in order. */
MOTESEAL_MUST_USE moteseal_status moteseal_list_store(const moteseal_commands *self, uint8_t index,
                                                      const uint8_t *data);

#endif
