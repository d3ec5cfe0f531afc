#include "vault_slot.h"

#include "../base/libc.h"
#include "../base/rom.h"
#include "../base/secrets.h"
#include "../base/tags.h"
#include "../base/word.h"
#include "../base/yield.h"
#include "identity.h"
#include "moteseal/kdf.h"
#include "moteseal/wipe.h"

#define KEY_SIZE MOTESEAL_SHA256_SIZE

static const uint8_t key_label[] MOTESEAL_ROM = {'m', 'o', 't', 'e', 's', 'e', 'a',
                                                 'l', ' ', 'v', 'a', 'u', 'l', 't'};

moteseal_status moteseal_vault_derive_keys(moteseal_vault *vault,
                                           const uint8_t name[MOTESEAL_VAULT_NAME_SIZE])
{
    const moteseal_node *node = vault->node;
    uint8_t keys[2 * KEY_SIZE]; /* at first the identity's secret, and its seed after it */
    const moteseal_status status =
        moteseal_identity_read(node, MOTESEAL_IDENTITY_SECRET, keys, sizeof keys);
    if (status != MOTESEAL_OK) {
        return status;
    }
    uint8_t label[sizeof key_label];
    moteseal_rom_read(label, key_label, sizeof label);
    uint8_t context[MOTESEAL_VAULT_NAME_SIZE + MOTESEAL_WORD_SIZE];
    memcpy(context, name, MOTESEAL_VAULT_NAME_SIZE);
    moteseal_word_encode(&context[MOTESEAL_VAULT_NAME_SIZE],
                         (uint32_t)vault->secret_size << 24 |
                             (uint32_t)moteseal_scheme_of(node) << 16 | node->generation);
    moteseal_hmac_prepare(&vault->tag_key, keys, sizeof keys);
    moteseal_yield(node->board);
    moteseal_kdf(keys, sizeof keys, &vault->tag_key, label, sizeof label, context, sizeof context);
    moteseal_yield(node->board);
    moteseal_hmac_prepare(&vault->tag_key, keys, KEY_SIZE);
    memcpy(vault->stream_key, &keys[KEY_SIZE], KEY_SIZE);
    moteseal_wipe(keys, sizeof keys);
    return MOTESEAL_OK;
}

static void add_word(moteseal_sha256 *hash, uint32_t word)
{
    uint8_t bytes[MOTESEAL_WORD_SIZE];
    moteseal_word_encode(bytes, word);
    moteseal_sha256_add(hash, bytes, sizeof bytes);
}

static void compute_tag(const moteseal_vault *vault, uint32_t index, const uint8_t *slot,
                        uint8_t tag[MOTESEAL_SHA256_SIZE])
{
    moteseal_sha256 hash;
    moteseal_yield(vault->node->board);
    moteseal_hmac_start(&hash, &vault->tag_key);
    add_word(&hash, index);
    moteseal_sha256_add(&hash, &slot[MOTESEAL_VAULT_TAG_SIZE], vault->secret_size);
    moteseal_hmac_finish(&hash, &vault->tag_key, tag);
}

/* The stream is the one-step KDF of NIST SP 800-56C: one SHA-256 block for each 32 bytes. */
static void apply_stream(const moteseal_vault *vault, uint8_t *slot)
{
    uint8_t stream[MOTESEAL_SHA256_SIZE];
    for (size_t i = 0; i < vault->secret_size; i++) {
        if (i % sizeof stream == 0) {
            moteseal_sha256 hash;
            moteseal_yield(vault->node->board);
            moteseal_sha256_start(&hash);
            add_word(&hash, (uint32_t)(i / sizeof stream + 1));
            moteseal_sha256_add(&hash, vault->stream_key, sizeof vault->stream_key);
            moteseal_sha256_add(&hash, slot, MOTESEAL_VAULT_TAG_SIZE);
            moteseal_sha256_finish(&hash, stream);
        }
        slot[MOTESEAL_VAULT_TAG_SIZE + i] ^= stream[i % sizeof stream];
    }
    moteseal_wipe(stream, sizeof stream);
}

void moteseal_vault_seal(const moteseal_vault *vault, uint32_t index, uint8_t *slot)
{
    uint8_t tag[MOTESEAL_SHA256_SIZE];
    compute_tag(vault, index, slot, tag);
    memcpy(slot, tag, MOTESEAL_VAULT_TAG_SIZE);
    apply_stream(vault, slot);
}

bool moteseal_vault_unseal(const moteseal_vault *vault, uint32_t index, uint8_t *slot)
{
    uint8_t tag[MOTESEAL_SHA256_SIZE];
    apply_stream(vault, slot);
    compute_tag(vault, index, slot, tag);
    const bool authentic = moteseal_tags_match(tag, slot, MOTESEAL_VAULT_TAG_SIZE);
    moteseal_wipe(tag, sizeof tag);
    return authentic;
}
