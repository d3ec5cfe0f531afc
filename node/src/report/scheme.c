#include "scheme.h"

#include "../base/secrets.h"
#include "../hash/sha256_yielding.h"
#include "../precompute/spend.h"
#include "moteseal/bls.h"
#include "moteseal/wipe.h"
#include "pooled.h"

/* ECDSA, Schnorr and ZSS sign a digest. BLS goes on hashing where the message ends. */
typedef moteseal_status digest_signer(uint8_t *signature, const uint8_t *secret,
                                      const uint8_t *digest, const moteseal_board *board);
typedef moteseal_status hash_signer(uint8_t *signature, const uint8_t *secret,
                                    moteseal_sha256 *hash, const moteseal_board *board);

#define SIGN_DIGEST(code, name, size)                                                              \
    case code:                                                                                     \
        return moteseal_##name##_sign_digest;
#define SIGN_HASHED(code, name, size)                                                              \
    case code:                                                                                     \
        return moteseal_##name##_sign_hashed;

static digest_signer *digest_signer_of(const moteseal_node *node)
{
    switch (moteseal_scheme_of(node)) {
        MOTESEAL_SUITES(SIGN_DIGEST, SIGN_DIGEST, MOTESEAL_NO_CASE)
    default:
        return NULL;
    }
}

static hash_signer *hash_signer_of(const moteseal_node *node)
{
    switch (moteseal_scheme_of(node)) {
        MOTESEAL_SUITES(MOTESEAL_NO_CASE, MOTESEAL_NO_CASE, SIGN_HASHED)
    default:
        return NULL;
    }
}

static MOTESEAL_OWN_FRAME void hash_message(uint8_t *digest, const uint8_t *prefix,
                                            size_t prefix_size, const uint8_t *rest,
                                            size_t rest_size, const moteseal_board *board)
{
    moteseal_sha256 hash;
    moteseal_sha256_start(&hash);
    moteseal_sha256_add(&hash, prefix, prefix_size);
    moteseal_sha256_add_yielding(&hash, rest, rest_size, board);
    moteseal_sha256_finish(&hash, digest);
}

MOTESEAL_OWN_FRAME moteseal_status moteseal_scheme_sign(const moteseal_node *node,
                                                        uint8_t *signature, const uint8_t *prefix,
                                                        size_t prefix_size, const uint8_t *rest,
                                                        size_t rest_size)
{
    digest_signer *sign_digest = digest_signer_of(node);
    hash_signer *sign_hashed = hash_signer_of(node);
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    moteseal_sha256 hash;
    if (sign_digest != NULL) {
        hash_message(digest, prefix, prefix_size, rest, rest_size, node->board);
    } else if (sign_hashed != NULL) {
        moteseal_bls_start(&hash);
        moteseal_sha256_add(&hash, prefix, prefix_size);
        moteseal_sha256_add_yielding(&hash, rest, rest_size, node->board);
    } else {
        return MOTESEAL_WRONG_SCHEME;
    }
    uint8_t secret[MOTESEAL_SECRET_FIELD_SIZE];
    moteseal_status status =
        moteseal_identity_read(node, MOTESEAL_IDENTITY_SECRET, secret, sizeof secret);
    if (status == MOTESEAL_OK) {
        status = sign_digest != NULL ? sign_digest(signature, secret, digest, node->board)
                                     : sign_hashed(signature, secret, &hash, node->board);
    }
    moteseal_wipe(secret, sizeof secret);
    return status;
}

/* Has its own frame, so that the fall-back needs no more stack than without a pool. */
static MOTESEAL_OWN_FRAME bool spend(moteseal_pool *pool, uint8_t *signature, const uint8_t *prefix,
                                     size_t prefix_size, const uint8_t *rest, size_t rest_size)
{
    uint8_t digest[MOTESEAL_SHA256_SIZE];
    hash_message(digest, prefix, prefix_size, rest, rest_size, pool->node->board);
    return moteseal_pool_spend(pool, signature, digest);
}

moteseal_status moteseal_pooled_sign(moteseal_pool *pool, uint8_t *signature, const uint8_t *prefix,
                                     size_t prefix_size, const uint8_t *rest, size_t rest_size)
{
    if (spend(pool, signature, prefix, prefix_size, rest, rest_size)) {
        return MOTESEAL_OK;
    }
    return moteseal_scheme_sign(pool->node, signature, prefix, prefix_size, rest, rest_size);
}
