#include "blocks.h"

#include "../base/libc.h"
#include "moteseal/wipe.h"

static size_t pad(moteseal_block *padded, size_t write_size, const uint8_t *bytes, size_t size)
{
    memset(padded, 0xff, sizeof *padded);
    memcpy(padded->bytes, bytes, size);
    return moteseal_whole_blocks(write_size, size);
}

bool moteseal_blocks_write(const moteseal_board *board, size_t offset, const uint8_t *bytes,
                           size_t size)
{
    moteseal_block padded;
    const size_t whole = pad(&padded, MOTESEAL_WRITE_SIZE(board), bytes, size);
    const bool written = board->write(board->context, offset, padded.bytes, whole);
    moteseal_wipe(&padded, sizeof padded);
    return written;
}

bool moteseal_blocks_write_flash(const moteseal_flash *flash, uint32_t address,
                                 const uint8_t *bytes, size_t size)
{
    moteseal_block padded;
    const size_t whole = pad(&padded, MOTESEAL_WRITE_SIZE(flash), bytes, size);
    const bool written = flash->write(flash->context, address, padded.bytes, whole);
    moteseal_wipe(&padded, sizeof padded);
    return written;
}
