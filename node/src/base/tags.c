#include "tags.h"

#include "secrets.h"

bool moteseal_tags_match(const uint8_t *left, const uint8_t *right, size_t size)
{
    uint8_t difference = 0;
    for (size_t i = 0; i < size; i++) {
        difference |= left[i] ^ right[i];
        MOTESEAL_OPAQUE(difference);
    }
    MOTESEAL_DECLASSIFY(difference);
    return difference == 0;
}
