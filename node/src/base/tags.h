#ifndef MOTESEAL_TAGS_H
#define MOTESEAL_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the same time wherever the tags differ. Whether they do is public. */
bool moteseal_tags_match(const uint8_t *left, const uint8_t *right, size_t size);

#endif
