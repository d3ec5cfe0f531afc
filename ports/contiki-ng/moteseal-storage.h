#ifndef MOTESEAL_CONTIKI_STORAGE_H
#define MOTESEAL_CONTIKI_STORAGE_H

#include "moteseal/board.h"

/* Fills in the storage of `board`. MOTESEAL_STORAGE chooses the file that defines this. */
bool moteseal_contiki_open_storage(moteseal_board *board);

#endif
