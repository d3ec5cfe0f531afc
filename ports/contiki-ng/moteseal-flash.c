/* Storage in the flash that a platform sets aside for Coffee, without Coffee itself. Its driver
 * inverts every bit, so that blank flash reads as zeros, and this turns them back. */
#include <string.h>

#include "contiki.h"
/* After contiki.h, which has the platform's settings. */
#include "cfs-coffee-arch.h"
#include "moteseal-storage.h"
#include "moteseal/wipe.h"

#if COFFEE_SIZE == 0
#error "set flash aside for the mote, with COFFEE_CONF_SIZE in project-conf.h"
#endif

static bool read_bytes(void *context, size_t offset, uint8_t *bytes, size_t size)
{
    (void)context;
    COFFEE_READ(bytes, size, offset);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)~bytes[i];
    }
    return true;
}

/* The driver reports no failure, but the library reads back what it writes. */
static bool write_bytes(void *context, size_t offset, const uint8_t *bytes, size_t size)
{
    (void)context;
    uint32_t word = 0;
    for (size_t done = 0; done < size; done += sizeof word) {
        memcpy(&word, &bytes[done], sizeof word);
        word = ~word;
        COFFEE_WRITE(&word, sizeof word, offset + done);
    }
    moteseal_wipe(&word, sizeof word);
    return true;
}

static bool erase_page(void *context, size_t offset)
{
    (void)context;
    COFFEE_ERASE(offset / COFFEE_SECTOR_SIZE);
    return true;
}

bool moteseal_contiki_open_storage(moteseal_board *board)
{
    *board = (moteseal_board){.storage_size = COFFEE_SIZE,
                              .read = read_bytes,
                              .write = write_bytes,
                              .page_size = COFFEE_SECTOR_SIZE,
                              .erase = erase_page};
    return true;
}
