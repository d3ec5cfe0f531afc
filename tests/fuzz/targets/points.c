/* Public keys, signatures, hints and tables on every curve. Nothing verifies unless it was signed,
 * whatever is signed verifies, and sums of points obey the group's laws. */
#include "input.h"
#include "moteseal/agreement.h"
#include "moteseal/baselines.h"
#include "moteseal/bls12_381.h"
#include "moteseal/bn158.h"
#include "moteseal/ibs.h"
#include "moteseal/secp160k1.h"
#include "moteseal/secp160r1.h"
#include "moteseal/sect163k1.h"
#include "moteseal/ss353.h"
#include "moteseal/tws160.h"

/* Each field is an array of exactly its size, so that ASan sees a read past its end. */
#define FIELD(name, size)                                                                          \
    uint8_t name[size];                                                                            \
    take_field(&in, name, sizeof(name))

#define SIGNATURES(curve, CURVE, scheme, SIGNATURE)                                                \
    static void verify_##scheme##_##curve(input in)                                                \
    {                                                                                              \
        const input whole = in;                                                                    \
        FIELD(key, MOTESEAL_##CURVE##_PUBLIC_SIZE);                                                \
        FIELD(signature, MOTESEAL_##CURVE##_##SIGNATURE##_SIZE);                                   \
        REQUIRE(moteseal_##curve##_##scheme##_verify(signature, key, in.bytes, in.size, NULL) !=   \
                    MOTESEAL_OK ||                                                                 \
                is_genuine(whole));                                                                \
    }                                                                                              \
    static void sign_##scheme##_##curve(input in)                                                  \
    {                                                                                              \
        FIELD(secret, MOTESEAL_##CURVE##_SECRET_SIZE);                                             \
        uint8_t key[MOTESEAL_##CURVE##_PUBLIC_SIZE];                                               \
        uint8_t signature[MOTESEAL_##CURVE##_##SIGNATURE##_SIZE];                                  \
        const moteseal_status status = moteseal_##curve##_public_key(key, secret, NULL);           \
        REQUIRE(moteseal_##curve##_##scheme##_sign(signature, secret, in.bytes, in.size, NULL) ==  \
                status);                                                                           \
        REQUIRE(status != MOTESEAL_OK ||                                                           \
                moteseal_##curve##_##scheme##_verify(signature, key, in.bytes, in.size, NULL) ==   \
                    MOTESEAL_OK);                                                                  \
    }

SIGNATURES(p256, P256, ecdsa, SIGNATURE)
SIGNATURES(p256, P256, schnorr, SCHNORR)
SIGNATURES(secp160r1, SECP160R1, ecdsa, SIGNATURE)
SIGNATURES(secp160k1, SECP160K1, ecdsa, SIGNATURE)
SIGNATURES(tws160, TWS160, ecdsa, SIGNATURE)
SIGNATURES(sect163k1, SECT163K1, ecdsa, SIGNATURE)
SIGNATURES(secp160k1, SECP160K1, schnorr, SCHNORR)
SIGNATURES(sect163k1, SECT163K1, schnorr, SCHNORR)

/* A table's header says how long it is, so there is room for the longest. */
#define LARGEST_TABLE(CURVE)                                                                       \
    (MOTESEAL_IBS_TABLE_HEADER_SIZE + 4 * 128 * (MOTESEAL_##CURVE##_PUBLIC_SIZE - 1))

/* Half of all x are on the curve, so decompression is the way to points that nobody chose. */
#define NETWORKS(curve, CURVE)                                                                     \
    static void decompress_##curve(input in)                                                       \
    {                                                                                              \
        FIELD(compressed, MOTESEAL_##CURVE##_PUBLIC_SIZE / 2 + 1);                                 \
        FIELD(signature, MOTESEAL_##CURVE##_SIGNATURE_SIZE);                                       \
        uint8_t key[MOTESEAL_##CURVE##_PUBLIC_SIZE], hint[sizeof key];                             \
        if (moteseal_##curve##_decompress(key, compressed, NULL) != MOTESEAL_OK) {                 \
            return;                                                                                \
        }                                                                                          \
        REQUIRE(compressed[0] == 2 + key[sizeof key - 1] % 2);                                     \
        REQUIRE(memcmp(&key[1], &compressed[1], sizeof compressed - 1) == 0);                      \
        REQUIRE(moteseal_##curve##_ecdsa_make_hint(hint, signature, key, NULL) !=                  \
                MOTESEAL_BAD_KEY);                                                                 \
        REQUIRE(moteseal_##curve##_ecdsa_verify_hinted(signature, key, in.bytes, in.size, NULL) == \
                MOTESEAL_NOT_AUTHENTIC);                                                           \
    }                                                                                              \
    static void verify_ibs_##curve(input in)                                                       \
    {                                                                                              \
        const input whole = in;                                                                    \
        FIELD(master, MOTESEAL_##CURVE##_PUBLIC_SIZE);                                             \
        FIELD(signer, MOTESEAL_##CURVE##_IBS_SIGNER_SIZE);                                         \
        FIELD(signature, MOTESEAL_##CURVE##_IBS_SIGNATURE_SIZE);                                   \
        uint8_t table[MOTESEAL_IBS_TABLE_HEADER_SIZE + 2 * (sizeof master - 1)];                   \
        uint8_t key[sizeof master], hint[sizeof master];                                           \
        if (moteseal_##curve##_make_table(table, sizeof table, master, 2, 1) != MOTESEAL_OK) {     \
            return;                                                                                \
        }                                                                                          \
        const bool at_once =                                                                       \
            moteseal_##curve##_ibs_verify_first(signature, signer, key, in.bytes, in.size, table,  \
                                                NULL) == MOTESEAL_OK;                              \
        const bool in_steps =                                                                      \
            moteseal_##curve##_ibs_find_key(key, signer, table, NULL) == MOTESEAL_OK &&            \
            moteseal_##curve##_ibs_make_hint(hint, signature, key, NULL) == MOTESEAL_OK &&         \
            moteseal_##curve##_ibs_verify_hinted(signature, signer, hint, in.bytes, in.size,       \
                                                 NULL) == MOTESEAL_OK;                             \
        REQUIRE(at_once == in_steps && at_once == is_genuine(whole));                              \
    }                                                                                              \
    static void read_table_##curve(input in)                                                       \
    {                                                                                              \
        FIELD(signer, MOTESEAL_##CURVE##_IBS_SIGNER_SIZE);                                         \
        FIELD(secret, MOTESEAL_##CURVE##_SECRET_SIZE);                                             \
        FIELD(table, LARGEST_TABLE(CURVE));                                                        \
        uint8_t key[MOTESEAL_##CURVE##_PUBLIC_SIZE];                                               \
        uint8_t state[sizeof key / 2], shared[sizeof key / 2];                                     \
        const bool found =                                                                         \
            moteseal_##curve##_ibs_find_key(key, signer, table, NULL) == MOTESEAL_OK;              \
        const bool agreed =                                                                        \
            moteseal_##curve##_agree(state, shared, secret, table, NULL) == MOTESEAL_OK;           \
        REQUIRE(!(found || agreed) || (table[0] == 1 && table[1] == sizeof state));                \
    }

NETWORKS(p256, P256)
NETWORKS(secp160r1, SECP160R1)

typedef moteseal_status folder(uint8_t *sum, const uint8_t *signature, const moteseal_board *board);

static bool add(folder *fold, uint8_t *sum, const uint8_t *left, const uint8_t *right, size_t size)
{
    const bool added = fold(memcpy(sum, left, size), right, NULL) == MOTESEAL_OK;
    REQUIRE(added || memcmp(sum, left, size) == 0);
    return added;
}

#define FOLDS(curve, CURVE)                                                                        \
    static void fold_##curve(input in)                                                             \
    {                                                                                              \
        enum {                                                                                     \
            SIZE = MOTESEAL_##CURVE##_SIGNATURE_SIZE                                               \
        };                                                                                         \
        folder *fold = moteseal_##curve##_bls_fold;                                                \
        FIELD(a, SIZE);                                                                            \
        FIELD(b, SIZE);                                                                            \
        FIELD(c, SIZE);                                                                            \
        uint8_t ab[SIZE], ba[SIZE], bc[SIZE], first[SIZE], second[SIZE];                           \
        const bool added = add(fold, ab, a, b, SIZE);                                              \
        REQUIRE(add(fold, ba, b, a, SIZE) == added && (!added || memcmp(ab, ba, SIZE) == 0));      \
        if (added && add(fold, bc, b, c, SIZE)) {                                                  \
            const bool all = add(fold, first, ab, c, SIZE);                                        \
            REQUIRE(add(fold, second, a, bc, SIZE) == all);                                        \
            REQUIRE(!all || memcmp(first, second, SIZE) == 0);                                     \
        }                                                                                          \
    }

FOLDS(bls12_381, BLS12_381)
FOLDS(bn158, BN158)
FOLDS(ss353, SS353)

#define BOTH(suite) verify_##suite, sign_##suite
#define ALL_THREE(curve) decompress_##curve, verify_ibs_##curve, read_table_##curve

/* The seeds count in this order. */
static void (*const operations[])(input) = {
    BOTH(ecdsa_p256),   BOTH(schnorr_p256),    BOTH(ecdsa_secp160r1),   BOTH(ecdsa_secp160k1),
    BOTH(ecdsa_tws160), BOTH(ecdsa_sect163k1), BOTH(schnorr_secp160k1), BOTH(schnorr_sect163k1),
    ALL_THREE(p256),    ALL_THREE(secp160r1),  fold_bls12_381,          fold_bn158,
    fold_ss353,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size < 512 ? size : 512};
    const uint8_t choice = take_byte(&in);
    if (choice < COUNT_OF(operations)) {
        operations[choice](in);
    }
    return 0;
}
