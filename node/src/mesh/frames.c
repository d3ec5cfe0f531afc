#include "frames.h"

#include "../base/half.h"
#include "../base/libc.h"
#include "../base/secrets.h"
#include "../base/tags.h"
#include "../base/word.h"
#include "../hash/cmac_stack.h"

/* 802.15.4's numbers are little-endian. */
enum {
    CONTROL_AT = 0,
    SEQUENCE_AT = 2,
    PAN_AT = 3,
    DESTINATION_AT = 5,
    SOURCE_AT = 7,
    SECURITY_AT = 9,
    COUNTER_AT = 10,
    KEY_INDEX_AT = 14,
    PLACE_AT = 15,
};

#define CONTROL 0x9849U   /* secured data of 2006, within one PAN, between short addresses */
#define SECURITY_LEVEL 1U /* MIC-32 */
#define SECURITY (SECURITY_LEVEL | 0x08U) /* the key has an index */

/* The place of a fragment. It lies in the range that RFC 4944 leaves to other protocols. */
#define PLACE_VERSION_1 0x10U
#define PLACE_MORE 0x08U
#define PLACE_INDEX 0x07U

#define CCM_FIRST_FLAGS 0x49U /* a header, a code of 4 bytes, and lengths of 2 */
#define CCM_COUNTER_FLAGS 0x01U

static uint16_t little(const uint8_t *bytes)
{
    return (uint16_t)((unsigned)bytes[1] << 8 | bytes[0]);
}

static void put_little(uint8_t *bytes, uint16_t number)
{
    bytes[0] = (uint8_t)number;
    bytes[1] = (uint8_t)(number >> 8);
}

static uint32_t counter_of(const uint8_t *frame)
{
    return (uint32_t)little(&frame[COUNTER_AT + 2]) << 16 | little(&frame[COUNTER_AT]);
}

/* CCM*, with all of the frame as its header. The sender's long address is 02000000, the PAN and
 * its short one. CMAC's state before its last step is CCM's CBC-MAC. */
MOTESEAL_OWN_FRAME static void make_code(moteseal_mesh *mesh, const uint8_t *frame, uint8_t size,
                                         uint8_t *code)
{
    uint8_t block[MOTESEAL_AES_SIZE + 2] = {CCM_FIRST_FLAGS, 2};
    moteseal_half_encode(&block[5], mesh->link.pan);
    moteseal_half_encode(&block[7], little(&frame[SOURCE_AT]));
    moteseal_word_encode(&block[9], counter_of(frame));
    block[13] = SECURITY_LEVEL;
    block[MOTESEAL_AES_SIZE + 1] = size;

    moteseal_cmac mac;
    moteseal_cmac_start(&mac, mesh->link.key);
    moteseal_cmac_add(&mac, block, sizeof block);
    moteseal_cmac_add(&mac, frame, size);
    moteseal_aes_encrypt(mac.block, mesh->link.key);
    block[0] = CCM_COUNTER_FLAGS;
    moteseal_aes_encrypt(block, mesh->link.key);
    for (uint8_t i = 0; i < FRAME_CODE_SIZE; i++) {
        code[i] = mac.block[i] ^ block[i];
    }
    mesh->aes_blocks = (uint16_t)(mesh->aes_blocks + mac.blocks + 2);
}

uint8_t moteseal_frame_write(moteseal_mesh *mesh, uint8_t *frame, const moteseal_fragment *fragment)
{
    const bool to_all = fragment->peer == MOTESEAL_EVERYONE;
    put_little(&frame[CONTROL_AT], to_all ? CONTROL : CONTROL | FRAME_ASKS_ACKNOWLEDGEMENT);
    frame[CONTROL_AT] |= mesh->link.has_sequel ? FRAME_PENDING : 0;
    frame[SEQUENCE_AT] = (uint8_t)fragment->counter;
    put_little(&frame[PAN_AT], mesh->link.pan);
    put_little(&frame[DESTINATION_AT], fragment->peer);
    put_little(&frame[SOURCE_AT], mesh->address);
    frame[SECURITY_AT] = SECURITY;
    put_little(&frame[COUNTER_AT], (uint16_t)fragment->counter);
    put_little(&frame[COUNTER_AT + 2], (uint16_t)(fragment->counter >> 16));
    frame[KEY_INDEX_AT] = mesh->link.key_index;
    frame[PLACE_AT] =
        (uint8_t)(PLACE_VERSION_1 | (fragment->more ? PLACE_MORE : 0) | fragment->index);
    memcpy(&frame[FRAME_FRAGMENT_AT], fragment->bytes, fragment->size);
    const uint8_t covered = (uint8_t)(FRAME_FRAGMENT_AT + fragment->size);
    make_code(mesh, frame, covered, &frame[covered]);
    moteseal_cmac_wipe_stack();
    return (uint8_t)(covered + FRAME_CODE_SIZE);
}

bool moteseal_frame_read(const moteseal_mesh *mesh, const uint8_t *frame, size_t size,
                         moteseal_fragment *fragment)
{
    if (size <= FRAME_OVERHEAD || size > MOTESEAL_FRAME_MAX) {
        return false;
    }
    const uint16_t destination = little(&frame[DESTINATION_AT]);
    fragment->bytes = &frame[FRAME_FRAGMENT_AT];
    fragment->counter = counter_of(frame);
    fragment->peer = little(&frame[SOURCE_AT]);
    fragment->size = (uint8_t)(size - FRAME_OVERHEAD);
    fragment->index = frame[PLACE_AT] & PLACE_INDEX;
    fragment->more = (frame[PLACE_AT] & PLACE_MORE) != 0;
    return (little(&frame[CONTROL_AT]) & ~(FRAME_ASKS_ACKNOWLEDGEMENT | FRAME_PENDING)) ==
               CONTROL &&
           little(&frame[PAN_AT]) == mesh->link.pan &&
           (destination == mesh->address || destination == MOTESEAL_EVERYONE) &&
           fragment->peer != mesh->address && fragment->peer != MOTESEAL_EVERYONE &&
           frame[SECURITY_AT] == SECURITY && frame[KEY_INDEX_AT] == mesh->link.key_index &&
           (frame[PLACE_AT] & ~(PLACE_MORE | PLACE_INDEX)) == PLACE_VERSION_1;
}

bool moteseal_frame_is_authentic(moteseal_mesh *mesh, const uint8_t *frame, uint8_t size)
{
    uint8_t code[FRAME_CODE_SIZE];
    const uint8_t covered = (uint8_t)(size - FRAME_CODE_SIZE);
    make_code(mesh, frame, covered, code);
    moteseal_cmac_wipe_stack();
    return moteseal_tags_match(code, &frame[covered], sizeof code);
}
