#include "membership.h"

#include "../base/rom.h"
#include "blocks.h"
#include "checksum.h"
#include "map.h"
#include "moteseal/wipe.h"

#define VERSION 1U
#define IN_FIRST_PAGE 128U

/* The first page is never erased, so on flash it takes the image if it has room. Flash with
 * blocks always has, since it sets more aside. */
static bool lies_in_first_page(const moteseal_board *board)
{
    return MOTESEAL_WRITE_SIZE(board) != 0 ||
           board->page_size >= IN_FIRST_PAGE + MOTESEAL_MEMBERSHIP_SIZE;
}

static size_t end_of_records(const moteseal_board *board)
{
    moteseal_record vault;
    return moteseal_map_vault(board, &vault) == MOTESEAL_OK ? vault.start + 2 * vault.bank_size
                                                            : board->storage_size;
}

size_t moteseal_membership_spill_start(const moteseal_board *board)
{
    const size_t step = board->page_size != 0 ? board->page_size : MOTESEAL_MEMBERSHIP_SIZE;
    size_t taken = 0;
    while (!lies_in_first_page(board) && taken < MOTESEAL_MEMBERSHIP_SIZE) {
        taken += step;
    }
    return end_of_records(board) + taken;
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
    const size_t start = lies_in_first_page(board) ? IN_FIRST_PAGE : end_of_records(board);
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

moteseal_status moteseal_membership_read(const moteseal_node *node,
                                         uint8_t image[MOTESEAL_MEMBERSHIP_SIZE])
{
    moteseal_status status = fetch_image(node, image);
    if (status == MOTESEAL_OK) {
        status = check_image(image);
    }
    if (status != MOTESEAL_OK) {
        moteseal_wipe(image, MOTESEAL_MEMBERSHIP_SIZE);
    }
    return status;
}
