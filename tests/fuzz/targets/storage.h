/* A board whose storage is on the heap, and which fails the run if the library misuses it. */
#ifndef FUZZ_STORAGE_H
#define FUZZ_STORAGE_H

#include "input.h"
#include "moteseal/node.h"

typedef struct storage {
    moteseal_board board;
    uint8_t *bytes;
} storage;

/* Blank but for a valid identity of this scheme. A `page_size` of 0 makes it EEPROM. */
void storage_open(storage *memory, size_t size, size_t page_size, uint8_t scheme);
void storage_close(storage *memory);

/* Writes the checksum of `size` bytes after them. */
void append_checksum(uint8_t *bytes, size_t size);

#endif
