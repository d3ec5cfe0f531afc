/* Flash that programs a block of 8 to 256 bytes at once. On AVR and MSP430 all of this folds away.
 */
#ifndef MOTESEAL_STORE_BLOCKS_H
#define MOTESEAL_STORE_BLOCKS_H

#include "moteseal/board.h"
#include "moteseal/flash.h"

/* Of a moteseal_board or a moteseal_flash. It is 0 unless that has blocks. */
#ifdef MOTESEAL_WRITE_SIZE_MAX
#define MOTESEAL_WRITE_SIZE(medium) ((size_t)(medium)->write_size)
#else
#define MOTESEAL_WRITE_SIZE(medium) ((void)(medium), (size_t)0)
#endif

/* Aligned for any driver. */
typedef union moteseal_block {
    uint64_t alignment;
    uint8_t bytes[256];
} moteseal_block;

static inline bool moteseal_blocks_suit(size_t write_size, uint32_t erase_size)
{
    return write_size == 0 || (write_size >= 8 && write_size <= sizeof(moteseal_block) &&
                               (write_size & (write_size - 1)) == 0 && erase_size != 0 &&
                               erase_size % write_size == 0);
}

static inline size_t moteseal_whole_blocks(size_t write_size, size_t size)
{
    return write_size == 0 ? size : (size + write_size - 1) & ~(write_size - 1);
}

/* Each pads at most 256 bytes to whole blocks, and writes them to a medium that has blocks. */
bool moteseal_blocks_write(const moteseal_board *board, size_t offset, const uint8_t *bytes,
                           size_t size);
bool moteseal_blocks_write_flash(const moteseal_flash *flash, uint32_t address,
                                 const uint8_t *bytes, size_t size);

#endif
