/* A native node ends at once, and tells its launcher why, if it cannot use what it is given. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <stddef.h>
#include <stdint.h>

enum {
    UNUSABLE_INPUT = 2,
    TABLE_SIZE_MAX = 32768,
};

/* `problem` is null if there is none. */
void require(const char *problem, const char *what, const char *which);

uint32_t read_number(const char *text);

/* Fills `bytes` with as many as `size_text` says. Gives them, or null if that is none. */
const uint8_t *read_from_launcher(uint8_t *bytes, size_t capacity, const char *size_text);

#endif
