/* The identity image, in storage or compiled in. docs/formats/storage.md has the format. */
#ifndef MOTESEAL_IDENTITY_H
#define MOTESEAL_IDENTITY_H

#include "moteseal/node.h"

#define MOTESEAL_SECRET_FIELD_SIZE 32U /* a shorter secret comes first, and then zeros */
#define MOTESEAL_SEED_SIZE 32U

/* Offsets in the image. */
enum {
    MOTESEAL_IDENTITY_VERSION = 8,
    MOTESEAL_IDENTITY_SCHEME = 9,
    MOTESEAL_IDENTITY_GENERATION = 10,
    MOTESEAL_IDENTITY_NAME = 12,
    MOTESEAL_IDENTITY_SECRET = 44,
    MOTESEAL_IDENTITY_SEED = 76,
    MOTESEAL_IDENTITY_CHECKSUM = 108,
};

#if MOTESEAL_SCHEME == MOTESEAL_ANY_SCHEME
/* Takes the identity's scheme for the node's own, which each later read must then find there. */
MOTESEAL_MUST_USE moteseal_status moteseal_identity_adopt_scheme(moteseal_node *node);

static inline uint8_t moteseal_scheme_of(const moteseal_node *node)
{
    return node->scheme;
}
#else
static inline uint8_t moteseal_scheme_of(const moteseal_node *node)
{
    (void)node;
    return MOTESEAL_SCHEME;
}
#endif

/* Copies a part of the image, and checks the whole of it in the same pass, so that a key that
 * has decayed since the start is never used. On failure `part` is zero. */
MOTESEAL_MUST_USE moteseal_status moteseal_identity_read(const moteseal_node *node, size_t offset,
                                                         uint8_t *part, size_t size);

/* The length of a valid name of a node or channel, and otherwise 0. */
size_t moteseal_name_length(const char *name);

#endif
