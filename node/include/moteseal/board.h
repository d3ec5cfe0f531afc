/* All that the library needs from the hardware. */
#ifndef MOTESEAL_BOARD_H
#define MOTESEAL_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* AVR and MSP430 have no flash with blocks, so they lack `write_size` and pay nothing for it. */
#if !defined(__AVR__) && !defined(__MSP430__)
#define MOTESEAL_WRITE_SIZE_MAX 256
#endif

/* Calls that use no storage accept a null board, or one with only `yield` set. */
typedef struct moteseal_board {
    void *context; /* passed to every callback */

    /* Called often during long operations, to feed a watchdog. It must not use the objects that
     * the operation is working on. Optional. */
    void (*yield)(void *context);

    /* Fills `bytes` from a true source of noise. Coupons and BPV walks need it, and rely on it if
     * storage is ever rolled back. Nothing else does, so a board without a source leaves it null.
     */
    void (*entropy)(void *context, uint8_t *bytes, size_t size);

    /* Storage that keeps its contents without power, at offsets from 0 to storage_size. Blank
     * bytes read as 0xff. Each callback returns true once its work is complete and durable. */
    size_t storage_size;
    bool (*read)(void *context, size_t offset, uint8_t *bytes, size_t size);
    bool (*write)(void *context, size_t offset, const uint8_t *bytes, size_t size);

    /* For flash, where a write needs blank bytes: blanks the page that starts at `offset`.
     * page_size is a multiple of 4. For EEPROM it is 0, and `erase` is null. */
    size_t page_size;
    bool (*erase)(void *context, size_t offset);

#ifdef MOTESEAL_WRITE_SIZE_MAX
    /* 0 for storage that takes 4-byte writes. Otherwise the block that the flash programs at once:
     * a power of two from 8 to 256 that divides page_size. `write` then gets only whole blocks,
     * each once between erases, and `read` may fail on a block that a power cut has torn. */
    size_t write_size;
#endif
} moteseal_board;

#endif
