/* Whom a command is for, what its key may do, and how long it lasts. A plain command is for all
 * nodes, with verb 0, from a key without limits. */
#ifndef MOTESEAL_COMMAND_TERMS_H
#define MOTESEAL_COMMAND_TERMS_H

#include "mode.h"

/* Offsets in the terms, which follow R in an addressed command. */
enum {
    MOTESEAL_TERMS_FLAGS = 0,
    MOTESEAL_TERMS_RIGHTS = 1,
    MOTESEAL_TERMS_SCOPE = 3,
    MOTESEAL_TERMS_SIZE = 5,
};

/* The flags. */
enum {
    MOTESEAL_TERMS_VERB = 0x0f,
    MOTESEAL_TERMS_TO_CLUSTER = 0x10,
    MOTESEAL_TERMS_CLUSTER_SCOPE = 0x20,
    MOTESEAL_TERMS_LONG = 0x40,
    MOTESEAL_TERMS_UNASSIGNED = 0x80,
};

/* The offset of the payload. */
uint8_t moteseal_terms_end(const moteseal_commands *self, const uint8_t *frame);

/* 0 unless the frame is an addressed command. */
uint8_t moteseal_terms_flags(const moteseal_commands *self, const uint8_t *frame);

/* The three below take a well-formed command. */

/* The first second at which it is refused, or UINT32_MAX. */
uint32_t moteseal_terms_expiry(const uint8_t *frame);

bool moteseal_terms_name_this_node(const moteseal_commands *self, const uint8_t *frame);

/* ACCEPTED if this node is to obey it, once it has proved authentic. Else RELAYED, or a refusal. */
moteseal_command_verdict moteseal_terms_judge(const moteseal_commands *self, const uint8_t *frame);

#endif
