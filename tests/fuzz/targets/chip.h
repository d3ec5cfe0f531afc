/* An external flash chip, small enough to fill. */
#ifndef FUZZ_CHIP_H
#define FUZZ_CHIP_H

#include "input.h"
#include "moteseal/flash.h"

#define CHIP_UNIT 256UL
#define CHIP_SIZE (8 * CHIP_UNIT)

typedef struct chip {
    moteseal_flash flash;
    uint8_t bytes[CHIP_SIZE];
} chip;

void chip_open(chip *self);

/* Takes an offset and a piece, and changes those bytes by exclusive or. */
void damage(uint8_t *bytes, size_t size, input *in);

#endif
