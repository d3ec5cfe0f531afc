#include "storage.h"

#include <string.h>

static bool holds(const moteseal_sim_node *node, size_t offset, size_t size)
{
    return node->is_on && offset <= node->storage_size && size <= node->storage_size - offset;
}

static bool read_bytes(void *context, size_t offset, uint8_t *bytes, size_t size)
{
    const moteseal_sim_node *node = context;
    if (!holds(node, offset, size)) {
        return false;
    }
    memcpy(bytes, &node->storage[offset], size);
    return true;
}

/* Gives how many of the bytes change before the power fails. */
static size_t survives(moteseal_sim_node *node, size_t size)
{
    node->writes++;
    const bool is_cut = node->writes_to_cut == 1;
    node->writes_to_cut -= node->writes_to_cut > 0;
    if (!is_cut) {
        return size;
    }
    node->is_on = false;
    return (size_t)(moteseal_sim_draw(node->sim) % (size + 1));
}

static bool write_bytes(void *context, size_t offset, const uint8_t *bytes, size_t size)
{
    moteseal_sim_node *node = context;
    if (!holds(node, offset, size)) {
        return false;
    }
    for (size_t i = 0; i < size; i++) { /* an EEPROM's driver skips what is so already */
        node->tally.work[MOTESEAL_SIM_WRITTEN_BYTE] +=
            node->page_size != 0 || node->storage[offset + i] != bytes[i];
    }
    const size_t whole = survives(node, size);
    for (size_t i = 0; i < size && i <= whole; i++) {
        const uint8_t byte =
            i < whole ? bytes[i] : bytes[i] | (uint8_t)moteseal_sim_draw(node->sim);
        uint8_t *cell = &node->storage[offset + i];
        *cell = node->page_size != 0 ? *cell & byte : byte;
    }
    return node->is_on;
}

static bool erase_page(void *context, size_t offset)
{
    moteseal_sim_node *node = context;
    if (!holds(node, offset, node->page_size) || offset % node->page_size != 0) {
        return false;
    }
    node->tally.work[MOTESEAL_SIM_ERASED_PAGE]++;
    const size_t whole = survives(node, node->page_size);
    for (size_t i = 0; i < node->page_size; i++) {
        node->storage[offset + i] |= i < whole ? 0xff : (uint8_t)moteseal_sim_draw(node->sim);
    }
    return node->is_on;
}

void moteseal_sim_attach_storage(moteseal_sim_node *node)
{
    node->board = (moteseal_board){.context = node,
                                   .storage_size = node->storage_size,
                                   .read = read_bytes,
                                   .write = write_bytes,
                                   .page_size = node->page_size,
                                   .erase = node->page_size != 0 ? erase_page : NULL};
}
