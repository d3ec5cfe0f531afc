#include "storage.h"

#include <zephyr/drivers/flash.h>
#include <zephyr/storage/flash_map.h>

#if !FIXED_PARTITION_EXISTS(moteseal_partition)
#error "give the mote a flash partition of its own, with the label moteseal_partition"
#endif
#ifndef PARTITION_ID /* its name before Zephyr renamed it */
#define PARTITION_ID(label) FIXED_PARTITION_ID(label)
#endif

static const struct flash_area *area;
static size_t page_size;

static bool read_bytes(void *context, size_t offset, uint8_t *bytes, size_t size)
{
    (void)context;
    return flash_area_read(area, (off_t)offset, bytes, size) == 0;
}

static bool write_bytes(void *context, size_t offset, const uint8_t *bytes, size_t size)
{
    (void)context;
    return flash_area_write(area, (off_t)offset, bytes, size) == 0;
}

/* This also blanks memory that has no erase of its own. */
static bool erase_page(void *context, size_t offset)
{
    (void)context;
    return flash_area_flatten(area, (off_t)offset, page_size) == 0;
}

static bool find_page_size(void)
{
    struct flash_pages_info page;
    for (size_t offset = 0; offset < area->fa_size; offset += page.size) {
        const off_t address = area->fa_off + (off_t)offset;
        if (flash_get_page_info_by_offs(flash_area_get_device(area), address, &page) != 0 ||
            page.start_offset != address || (offset > 0 && page.size != page_size)) {
            return false;
        }
        page_size = page.size;
    }
    return true;
}

bool moteseal_zephyr_open_storage(moteseal_board *board)
{
    if (flash_area_open(PARTITION_ID(moteseal_partition), &area) != 0 ||
        flash_area_erased_val(area) != 0xff || !find_page_size()) {
        return false;
    }
    const size_t write_size = flash_area_align(area);
    *board = (moteseal_board){.storage_size = area->fa_size,
                              .read = read_bytes,
                              .write = write_bytes,
                              .page_size = page_size,
                              .erase = erase_page,
                              .write_size = write_size > sizeof(uint32_t) ? write_size : 0};
    return true;
}
