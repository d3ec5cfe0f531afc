/* The native platform's flash is only RAM, so storage is the file at $MOTESEAL_STORAGE_FILE. */
#include <stdio.h>
#include <stdlib.h>

#include "../../firmware/boards/posix/storage.c" /* NOLINT(bugprone-suspicious-include) */
#include "moteseal-storage.h"

#define STORAGE_SIZE 4096

bool moteseal_contiki_open_storage(moteseal_board *board)
{
    static storage file;
    const char *path = getenv("MOTESEAL_STORAGE_FILE");
    const char *problem = path != NULL ? storage_open(&file, path, STORAGE_SIZE, board) : "not set";
    if (problem != NULL) {
        (void)fprintf(stderr, "MOTESEAL_STORAGE_FILE: %s\n", problem);
    }
    return problem == NULL;
}
