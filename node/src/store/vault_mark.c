#include "vault_mark.h"

#include "../base/libc.h"
#include "../base/word.h"
#include "blocks.h"
#include "map.h"

#define VERSION 1U
#define MARK_AT MOTESEAL_VAULT_NAME_SIZE

/* `value` is all zeros if nothing has been saved. */
static moteseal_status load(const moteseal_board *board, moteseal_record *record,
                            uint8_t value[MOTESEAL_VAULT_RECORD_SIZE])
{
    memset(value, 0, MOTESEAL_VAULT_RECORD_SIZE);
    const moteseal_status status =
        board == NULL ? MOTESEAL_STORAGE_FAILED : moteseal_map_vault(board, record);
    return status == MOTESEAL_OK ? moteseal_record_load(board, record, value) : status;
}

/* Where the first slot is torn, the next that can be read stands in for it. */
static bool read_first_tag(const moteseal_vault *vault, uint8_t found[MOTESEAL_VAULT_NAME_SIZE])
{
    const moteseal_flash *flash = vault->flash;
    const size_t write_size = MOTESEAL_WRITE_SIZE(flash);
    uint32_t at = 0;
    while (!flash->read(flash->context, vault->start + at, found, MOTESEAL_VAULT_NAME_SIZE)) {
        at += (uint32_t)moteseal_whole_blocks(write_size,
                                              MOTESEAL_VAULT_TAG_SIZE + vault->secret_size);
        if (write_size == 0 || at >= vault->units * flash->unit_size) {
            return false;
        }
    }
    return true;
}

/* Storage that was erased has forgotten its mark. A new name gives new keys, so that what the chip
 * still holds stays shut. Without entropy the random bytes would repeat, but the vault's first tag
 * has changed since the last name was drawn. */
static moteseal_status draw_name(const moteseal_vault *vault,
                                 uint8_t name[MOTESEAL_VAULT_NAME_SIZE])
{
    uint8_t found[MOTESEAL_VAULT_NAME_SIZE];
    if (!read_first_tag(vault, found)) {
        return MOTESEAL_STORAGE_FAILED;
    }
    const moteseal_status status = moteseal_node_random(vault->node, name, sizeof found);
    for (size_t i = 0; i < sizeof found; i++) {
        name[i] ^= found[i];
    }
    name[0] = VERSION;
    return status;
}

moteseal_status moteseal_vault_load_mark(moteseal_vault *vault,
                                         uint8_t name[MOTESEAL_VAULT_NAME_SIZE])
{
    moteseal_record record;
    uint8_t value[MOTESEAL_VAULT_RECORD_SIZE];
    moteseal_status status = load(vault->node->board, &record, value);
    if (status == MOTESEAL_OK && value[0] == 0) {
        status = draw_name(vault, value);
        if (status == MOTESEAL_OK) {
            status = moteseal_record_save(vault->node->board, &record, value);
        }
    }
    memcpy(name, value, MOTESEAL_VAULT_NAME_SIZE);
    vault->lease_end = moteseal_word_decode(&value[MARK_AT]);
    vault->head = vault->lease_end;
    return status == MOTESEAL_OK && value[0] != VERSION ? MOTESEAL_UNKNOWN_VERSION : status;
}

moteseal_status moteseal_vault_spend(moteseal_vault *vault, uint32_t index)
{
    if (index < vault->lease_end) {
        return MOTESEAL_OK;
    }
    const moteseal_board *board = vault->node->board;
    moteseal_record record;
    uint8_t value[MOTESEAL_VAULT_RECORD_SIZE];
    /* A mark that has moved means that the vault was opened twice. */
    if (load(board, &record, value) != MOTESEAL_OK || value[0] != VERSION ||
        moteseal_word_decode(&value[MARK_AT]) != vault->lease_end) {
        return MOTESEAL_STORAGE_FAILED;
    }
    vault->lease_end = index + MOTESEAL_VAULT_LEASE;
    moteseal_word_encode(&value[MARK_AT], vault->lease_end);
    return moteseal_record_save(board, &record, value);
}
