#ifndef MOTESEAL_RIOT_STORAGE_H
#define MOTESEAL_RIOT_STORAGE_H

#include "moteseal/board.h"

/* Fills in `board` with all of the device MOTESEAL_MTD. */
bool moteseal_riot_open_storage(moteseal_board *board);

#endif
