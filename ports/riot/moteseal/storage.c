#include "storage.h"

#include "board.h"
#include "container.h"
#include "mtd.h"

#ifdef MODULE_MTD_FLASHPAGE
#include "mtd_flashpage.h"
#endif
#ifdef MODULE_MTD_MAPPER
#include "mtd_mapper.h"
#endif

#ifndef MOTESEAL_MTD
#error "name the device that the mote may erase, as with CFLAGS += -DMOTESEAL_MTD=mtd_aux"
#endif

static bool read_bytes(void *device, size_t offset, uint8_t *bytes, size_t size)
{
    return mtd_read_page(device, bytes, 0, offset, size) == 0;
}

static bool write_bytes(void *device, size_t offset, const uint8_t *bytes, size_t size)
{
    return mtd_write_page_raw(device, bytes, 0, offset, size) == 0;
}

static size_t sector_size(const mtd_dev_t *device)
{
    return (size_t)device->pages_per_sector * device->page_size;
}

static bool erase_page(void *device, size_t offset)
{
    return mtd_erase_sector(device, offset / sector_size(device), 1) == 0;
}

/* The driver of a chip's own flash claims to take single bytes, and writes their block again. */
static size_t true_write_size(const mtd_dev_t *device)
{
#ifdef MODULE_MTD_MAPPER
    while (device->driver == &mtd_mapper_driver) {
        device = container_of(device, mtd_mapper_region_t, mtd)->parent->mtd;
    }
#endif
#ifdef MODULE_MTD_FLASHPAGE
    if (device->driver == &mtd_flashpage_driver) {
        return FLASHPAGE_WRITE_BLOCK_SIZE;
    }
#endif
    return device->write_size;
}

bool moteseal_riot_open_storage(moteseal_board *board)
{
    mtd_dev_t *device = MOTESEAL_MTD;
    if (device == NULL || mtd_init(device) != 0) {
        return false;
    }
    const uint64_t size = (uint64_t)device->sector_count * sector_size(device);
    const size_t write_size = true_write_size(device);
    *board = (moteseal_board){.context = device,
                              .storage_size = size < SIZE_MAX ? (size_t)size : SIZE_MAX,
                              .read = read_bytes,
                              .write = write_bytes};
    if ((device->driver->flags & MTD_DRIVER_FLAG_DIRECT_WRITE) == 0) {
        board->page_size = sector_size(device);
        board->erase = erase_page;
    }
#ifdef MOTESEAL_WRITE_SIZE_MAX
    board->write_size = write_size > sizeof(uint32_t) ? write_size : 0;
    return true;
#else
    return write_size <= sizeof(uint32_t);
#endif
}
