/* A long payload or list, after Gennaro and Rohatgi's "How to Sign Digital Streams": a signed frame
 * has the hash of the first chunk, and each chunk that of the next. A node follows one chain at a
 * time, and asks for each chunk in turn. */
#ifndef MOTESEAL_COMMAND_CHAIN_H
#define MOTESEAL_COMMAND_CHAIN_H

#include "mode.h"
#include "timers.h"

/* MOTESEAL_NO_CHAINS saves the flash. The node then takes no long payload, and has no room for a
 * long list. */
#ifdef MOTESEAL_NO_CHAINS
#define MOTESEAL_CHAINS 0
#else
#define MOTESEAL_CHAINS 1
#endif

#define MOTESEAL_CHAIN_HASH_SIZE 16U

/* Offsets in a chunk, and in a want. The last chunk ends with its data, which may be short. */
enum {
    MOTESEAL_CHUNK_INDEX = 1,
    MOTESEAL_CHUNK_DATA = 3,
    MOTESEAL_CHUNK_NEXT = MOTESEAL_CHUNK_DATA + MOTESEAL_COMMAND_PIECE_MAX,
    MOTESEAL_CHUNK_SIZE = MOTESEAL_CHUNK_NEXT + MOTESEAL_CHAIN_HASH_SIZE,
    MOTESEAL_WANT_SIZE = MOTESEAL_CHUNK_DATA + MOTESEAL_SHORT_DIGEST_SIZE,
};

/* Flags in the first byte of the index: of a chunk, and of a want. */
#define MOTESEAL_CHUNK_IS_LAST 0x80U
#define MOTESEAL_WANT_IS_FOR_LIST 0x80U

/* `hash` may lie within the frame. */
void moteseal_chain_hash(moteseal_commands *self, const uint8_t *frame, uint8_t size,
                         uint8_t hash[MOTESEAL_CHAIN_HASH_SIZE]);

/* Follows the list's chain if the list is missing, and otherwise a payload's. */
void moteseal_chain_open(moteseal_commands *self, const uint8_t *hash);

/* Gives up an open chain. A payload's answer is then CUT. */
void moteseal_chain_close(moteseal_commands *self);

/* Takes a chunk or a want. */
moteseal_command_verdict moteseal_chain_receive(moteseal_commands *self, const uint8_t *frame,
                                                uint8_t size, const moteseal_command_now *now);

/* Delivers or stores the chunk in this slot, and frees it. */
MOTESEAL_MUST_USE moteseal_status moteseal_chain_advance(const moteseal_step *step,
                                                         moteseal_command_slot *slot);

/* Gives the size of a want or a chunk to broadcast, which is in the action, or 0. */
uint8_t moteseal_chain_step(const moteseal_step *step);

static inline bool moteseal_chain_is_open(const moteseal_commands *self)
{
    return MOTESEAL_CHAINS && self->chain.is_open;
}

#endif
