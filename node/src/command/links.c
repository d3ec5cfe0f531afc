#include "links.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../base/rom.h"
#include "../base/wipe_stack.h"
#include "../base/yield.h"
#include "../hash/sha256_yielding.h"
#include "../store/checksum.h"
#include "moteseal/hmac.h"
#include "moteseal/wipe.h"

#define FIRST_WITH_BRIEFING 2U
#define VERSION 3U /* which has a cluster after the links */
#define KEY_SIZE 16U
#define LINK_SIZE (2U + KEY_SIZE)
#define BLOCKS_OF_A_TAG 4U
#define LEAST_PADDING 9U

enum {
    COUNT_AT = 1,
    NETWORK_AT = 2,
    LINKS_AT = 12
};

MOTESEAL_DEFINE_WIPE_STACK(wipe_stack, MOTESEAL_SECRET_STACK(KEY_SIZE))

static void read_bytes(const moteseal_command_config *config, size_t offset, uint8_t *bytes,
                       size_t size)
{
    if (config->read_provisioning != NULL) {
        config->read_provisioning(config->node, offset, bytes, size);
    } else {
        moteseal_rom_read(bytes, &config->provisioning[offset], size);
    }
}

static uint8_t read_byte(const moteseal_command_config *config, size_t offset)
{
    uint8_t byte = 0;
    read_bytes(config, offset, &byte, 1);
    return byte;
}

static size_t link_at(uint8_t link)
{
    return LINKS_AT + (size_t)link * LINK_SIZE;
}

static size_t checksum_at(uint8_t version, uint8_t neighbours)
{
    return link_at(neighbours) + LINK_SIZE + (version == VERSION ? sizeof(uint16_t) : 0);
}

moteseal_status moteseal_links_load(moteseal_commands *self)
{
    const moteseal_command_config *config = self->config;
    const bool has_one = config->provisioning != NULL || config->read_provisioning != NULL;
    const uint8_t version = has_one ? read_byte(config, 0) : 0;
    if (version == 0 || version > VERSION) {
        return version == 0 || version == 0xff ? MOTESEAL_NOT_PROVISIONED
                                               : MOTESEAL_UNKNOWN_VERSION;
    }
    const uint8_t neighbours = read_byte(config, COUNT_AT);
    if (neighbours > MOTESEAL_COMMAND_NEIGHBOURS_MAX) {
        return MOTESEAL_STORAGE_FAILED;
    }
    uint8_t word[MOTESEAL_WORD_SIZE];
    uint32_t checksum = 0;
    const size_t end = checksum_at(version, neighbours);
    for (size_t at = 0; at < end; at++) {
        moteseal_yield(config->node->board);
        word[0] = read_byte(config, at);
        checksum = moteseal_checksum(checksum, word, 1);
    }
    self->address = moteseal_links_address(self, MOTESEAL_OWN_LINK);
    self->cluster = version == VERSION ? moteseal_links_address(self, (uint8_t)(neighbours + 1))
                                       : MOTESEAL_NO_CLUSTER;
    read_bytes(config, end, word, sizeof word);
    return checksum == moteseal_word_decode(word) ? MOTESEAL_OK : MOTESEAL_STORAGE_FAILED;
}

void moteseal_links_network(const moteseal_commands *self, uint8_t id[MOTESEAL_NETWORK_ID_SIZE])
{
    read_bytes(self->config, NETWORK_AT, id, MOTESEAL_NETWORK_ID_SIZE);
}

uint8_t moteseal_links_neighbours(const moteseal_commands *self)
{
    return read_byte(self->config, COUNT_AT);
}

const uint8_t *moteseal_links_briefing(const moteseal_commands *self)
{
    const uint8_t *image = self->config->provisioning;
    const uint8_t version = image != NULL ? moteseal_rom_byte(image) : 0;
    return version >= FIRST_WITH_BRIEFING
               ? image + checksum_at(version, moteseal_links_neighbours(self)) + MOTESEAL_WORD_SIZE
               : NULL;
}

MOTESEAL_ONE_COPY uint16_t moteseal_links_address(const moteseal_commands *self, uint8_t link)
{
    uint8_t address[2];
    read_bytes(self->config, link_at(link), address, sizeof address);
    return moteseal_half_decode(address);
}

uint8_t moteseal_links_find(const moteseal_commands *self, uint16_t address)
{
    uint8_t link = moteseal_links_neighbours(self);
    while (link > 0 && moteseal_links_address(self, link) != address) {
        link--;
    }
    return link;
}

MOTESEAL_OWN_FRAME static void make_tag(const moteseal_command_config *config, uint8_t link,
                                        const uint8_t *message, size_t size, uint8_t *tag)
{
    uint8_t bytes[MOTESEAL_SHA256_SIZE];
    moteseal_hmac_key key;
    moteseal_sha256 hash;
    read_bytes(config, link_at(link) + 2, bytes, KEY_SIZE);
    moteseal_hmac_prepare(&key, bytes, KEY_SIZE);
    moteseal_hmac_start(&hash, &key);
    moteseal_sha256_add(&hash, message, size);
    moteseal_hmac_finish(&hash, &key, bytes);
    memcpy(tag, bytes, MOTESEAL_TAG_SIZE);
    moteseal_wipe(&key, sizeof key);
}

void moteseal_links_tag(moteseal_commands *self, uint8_t link, const uint8_t *message, size_t size,
                        uint8_t tag[MOTESEAL_TAG_SIZE])
{
    moteseal_yield(moteseal_command_board(self));
    self->work[MOTESEAL_WORK_SHA256_BLOCK] += BLOCKS_OF_A_TAG;
    make_tag(self->config, link, message, size, tag);
    wipe_stack();
}

void moteseal_command_digest(moteseal_commands *self, const uint8_t *head, size_t size,
                             const moteseal_command_slot *slot,
                             uint8_t digest[MOTESEAL_SHA256_SIZE])
{
    moteseal_sha256 hash;
    moteseal_sha256_start(&hash);
    moteseal_sha256_add_yielding(&hash, head, size, moteseal_command_board(self));
    if (slot != NULL) {
        moteseal_sha256_add_yielding(&hash, slot->frame, slot->size, moteseal_command_board(self));
        size += slot->size;
    }
    moteseal_sha256_finish(&hash, digest);
    self->work[MOTESEAL_WORK_SHA256_BLOCK] +=
        (uint8_t)((size + LEAST_PADDING - 1) / MOTESEAL_SHA256_BLOCK_SIZE + 1);
}
