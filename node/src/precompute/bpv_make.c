/* Making a table on the node: erase, rows, then the header. Until the last write there is no
 * table, and each attempt has a key of its own, so a power cut leaves nothing to repair. */
#include "../store/blocks.h"
#include "bpv.h"
#include "moteseal/wipe.h"

static bool can_be_rewritten(const moteseal_bpv_store *store)
{
    const moteseal_flash *const flash = store->flash;
    return flash != NULL && flash->write != NULL && flash->erase != NULL && flash->unit_size != 0 &&
           MOTESEAL_WRITE_SIZE(flash) == 0 && store->start % flash->unit_size == 0 &&
           store->size % flash->unit_size == 0;
}

moteseal_status moteseal_bpv_maker_begin(moteseal_bpv_maker *maker,
                                         const moteseal_bpv_parameters *parameters)
{
    if (!can_be_rewritten(maker->table.store)) {
        return MOTESEAL_BAD_INPUT;
    }
    const moteseal_status status = moteseal_bpv_table_plan(&maker->table, parameters);
    if (status != MOTESEAL_OK) {
        return status;
    }
    return moteseal_node_random(maker->table.node, maker->row_key, sizeof maker->row_key);
}

void moteseal_bpv_maker_close(moteseal_bpv_maker *maker)
{
    moteseal_wipe(maker, sizeof *maker);
    maker->table.node = NULL;
}

moteseal_status moteseal_bpv_maker_step(moteseal_bpv_maker *maker, bool *done,
                                        bool (*work_on_row)(moteseal_bpv_maker *))
{
    const moteseal_bpv_view *const table = &maker->table;
    const moteseal_flash *const flash = table->store->flash;
    const uint16_t rows = moteseal_bpv_row_count(table);
    bool succeeded = false;
    if (maker->erased < moteseal_bpv_row_offset(table, rows)) {
        succeeded = flash->erase(flash->context, table->store->start + maker->erased);
        maker->erased += flash->unit_size;
    } else if (maker->rows < rows) {
        succeeded = work_on_row(maker);
    } else {
        succeeded = moteseal_bpv_table_commit(table);
        *done = succeeded;
    }
    if (*done || !succeeded) {
        moteseal_bpv_maker_close(maker);
    }
    return succeeded ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}
