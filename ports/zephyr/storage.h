#ifndef MOTESEAL_ZEPHYR_STORAGE_H
#define MOTESEAL_ZEPHYR_STORAGE_H

#include "moteseal/board.h"

/* Fills in `board` with the partition whose label is moteseal_partition. Its pages must be of one
 * size, and read as 0xff when blank. */
bool moteseal_zephyr_open_storage(moteseal_board *board);

#endif
