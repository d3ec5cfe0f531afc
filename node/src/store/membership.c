#include "membership.h"

#include "../base/libc.h"
#include "../base/rom.h"
#include "checksum.h"
#include "grant.h"
#include "moteseal/cmac.h"
#include "moteseal/wipe.h"

#define VERSION 1U

size_t moteseal_membership_spill_start(const moteseal_board *board)
{
    moteseal_record grant;
    return moteseal_map_grant(board, &grant) == MOTESEAL_OK &&
                   grant.start > moteseal_map_membership(board)
               ? grant.start + 2 * grant.bank_size
               : board->storage_size;
}

static moteseal_status fetch_image(const moteseal_node *node, uint8_t *image)
{
    const moteseal_board *board = node->board;
    if (board == NULL) {
        return MOTESEAL_STORAGE_FAILED;
    }
    if (node->compiled_membership != NULL) {
        moteseal_rom_read(image, node->compiled_membership, MOTESEAL_MEMBERSHIP_SIZE);
        return MOTESEAL_OK;
    }
    const size_t start = moteseal_map_membership(board);
    if (board->storage_size - start < MOTESEAL_MEMBERSHIP_SIZE) {
        return MOTESEAL_NO_ROOM;
    }
    return board->read(board->context, start, image, MOTESEAL_MEMBERSHIP_SIZE)
               ? MOTESEAL_OK
               : MOTESEAL_STORAGE_FAILED;
}

static moteseal_status check_image(const uint8_t *image)
{
    const uint8_t version = image[MOTESEAL_MEMBERSHIP_VERSION];
    if (version != VERSION) {
        return version == 0 || version == 0xff ? MOTESEAL_NOT_PROVISIONED
                                               : MOTESEAL_UNKNOWN_VERSION;
    }
    const uint32_t checksum = moteseal_checksum(0, image, MOTESEAL_MEMBERSHIP_CHECKSUM);
    return checksum == moteseal_word_decode(&image[MOTESEAL_MEMBERSHIP_CHECKSUM])
               ? MOTESEAL_OK
               : MOTESEAL_STORAGE_FAILED;
}

/* A grant that is another node's, or older than the export, is left from an earlier life. */
static moteseal_status apply_saved_grant(const moteseal_board *board, uint8_t *image)
{
    moteseal_record record;
    uint8_t grant[MOTESEAL_GRANT_SIZE] = {0};
    if (moteseal_map_grant(board, &record) != MOTESEAL_OK) {
        return MOTESEAL_OK;
    }
    const moteseal_status status = moteseal_record_load(board, &record, grant);
    (void)moteseal_grant_apply(image, grant);
    return status;
}

moteseal_status moteseal_membership_read(const moteseal_node *node,
                                         uint8_t image[MOTESEAL_MEMBERSHIP_SIZE])
{
    moteseal_status status = fetch_image(node, image);
    if (status == MOTESEAL_OK) {
        status = check_image(image);
    }
    if (status == MOTESEAL_OK) {
        status = apply_saved_grant(node->board, image);
    }
    if (status != MOTESEAL_OK) {
        moteseal_wipe(image, MOTESEAL_MEMBERSHIP_SIZE);
    }
    return status;
}

bool moteseal_membership_take_grant(moteseal_node *node, const uint8_t *grant, uint8_t *network_key)
{
    uint8_t image[MOTESEAL_MEMBERSHIP_SIZE];
    moteseal_record record;
    bool is_taken = moteseal_membership_read(node, image) == MOTESEAL_OK &&
                    moteseal_grant_apply(image, grant) &&
                    moteseal_map_grant(node->board, &record) == MOTESEAL_OK;
    if (is_taken && moteseal_record_save(node->board, &record, grant) != MOTESEAL_OK) {
        node->board = NULL;
        is_taken = false;
    }
    if (is_taken) {
        memcpy(network_key, &image[MOTESEAL_MEMBERSHIP_NETWORK_KEY], MOTESEAL_AES_SIZE);
    }
    moteseal_wipe(image, sizeof image);
    return is_taken;
}
