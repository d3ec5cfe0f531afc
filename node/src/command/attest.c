#include "attest.h"

#include "../base/libc.h"
#include "../base/one_copy.h"
#include "../base/tags.h"
#include "links.h"

#define ENTRY_SIZE (2U + MOTESEAL_TAG_SIZE)

/* A tag covers a digest that includes the author, then the receiver: it holds in one direction. */
#define SUBJECT_SIZE (MOTESEAL_SHA256_SIZE + 2)

uint32_t moteseal_link_bit(uint8_t link)
{
    return link == 0 ? 0 : UINT32_C(1) << (link - 1);
}

static void make_tag(moteseal_commands *self, uint8_t link, uint8_t subject[SUBJECT_SIZE],
                     const uint8_t *receiver, uint8_t *tag)
{
    memcpy(&subject[MOTESEAL_SHA256_SIZE], receiver, 2);
    moteseal_links_tag(self, link, subject, SUBJECT_SIZE, tag);
}

MOTESEAL_SMALL uint8_t moteseal_attest_write(moteseal_commands *self, moteseal_command_slot *slot,
                                             uint8_t *frame, uint8_t head_size, uint32_t skipped)
{
    uint8_t subject[SUBJECT_SIZE];
    uint8_t size = head_size;
    moteseal_half_encode(&frame[MOTESEAL_ATTEST_AUTHOR], self->address);
    memcpy(&frame[MOTESEAL_ATTEST_DIGEST], slot->digest, sizeof slot->digest);
    while (slot->cursor < moteseal_links_neighbours(self) &&
           size + ENTRY_SIZE <= MOTESEAL_COMMAND_FRAME_MAX) {
        const uint8_t link = ++slot->cursor;
        if ((skipped & moteseal_link_bit(link)) != 0) {
            continue;
        }
        if (size == head_size) {
            const bool has_hint = head_size > MOTESEAL_ATTEST_HINT;
            moteseal_command_digest(self, frame, head_size, has_hint ? slot : NULL, subject);
        }
        moteseal_half_encode(&frame[size], moteseal_links_address(self, link));
        make_tag(self, link, subject, &frame[size], &frame[size + 2]);
        size += ENTRY_SIZE;
    }
    return size == head_size ? 0 : size;
}

uint8_t moteseal_attest_check(moteseal_commands *self, const moteseal_command_slot *slot,
                              const uint8_t *frame, size_t size, uint8_t head_size)
{
    size_t at = head_size;
    while (at + ENTRY_SIZE <= size && moteseal_half_decode(&frame[at]) != self->address) {
        at += ENTRY_SIZE;
    }
    if (at + ENTRY_SIZE > size) {
        return 0;
    }
    const uint8_t link =
        moteseal_links_find(self, moteseal_half_decode(&frame[MOTESEAL_ATTEST_AUTHOR]));
    if (link == 0) {
        return 0;
    }
    uint8_t subject[SUBJECT_SIZE];
    uint8_t tag[MOTESEAL_TAG_SIZE];
    moteseal_command_digest(self, frame, head_size, slot, subject);
    make_tag(self, link, subject, &frame[at], tag);
    return moteseal_tags_match(tag, &frame[at + 2], sizeof tag) ? link : 0;
}
