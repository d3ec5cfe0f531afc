/* A grant gives one node a new edition of its keys. It is sealed under the node's root key, which
 * no station has, so anyone may carry it and storage may hold it. docs/formats/mesh.md has the
 * format. */
#ifndef MOTESEAL_GRANT_H
#define MOTESEAL_GRANT_H

#include <stdbool.h>
#include <stdint.h>

/* Puts its edition and keys in the membership's image, if it is authentic and of a later edition.
 */
bool moteseal_grant_apply(uint8_t *membership, const uint8_t *grant);

#endif
