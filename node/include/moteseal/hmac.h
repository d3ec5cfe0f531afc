/* HMAC-SHA-256 (RFC 2104). Timing depends on sizes alone.
 *
 * These calls, and those of kdf.h and drbg.h, wipe their own buffers. Unlike the calls that sign,
 * they do not wipe the rest of the stack, where saved registers may hold pieces of a secret. */
#ifndef MOTESEAL_HMAC_H
#define MOTESEAL_HMAC_H

#include "moteseal/sha256.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A key with both of its pads hashed, which saves two blocks on each message. It is as secret
 * as the key: wipe it after use. The members are private. */
typedef struct moteseal_hmac_key {
    uint32_t inner[8];
    uint32_t outer[8];
} moteseal_hmac_key;

void moteseal_hmac_prepare(moteseal_hmac_key *key, const uint8_t *secret, size_t size);

/* Start, give the message to moteseal_sha256_add, then finish, which wipes `hash`. */
void moteseal_hmac_start(moteseal_sha256 *hash, const moteseal_hmac_key *key);
void moteseal_hmac_finish(moteseal_sha256 *hash, const moteseal_hmac_key *key,
                          uint8_t tag[MOTESEAL_SHA256_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
