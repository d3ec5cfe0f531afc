/* Every mode on both curves, with a stand-in that takes any signature whose first byte is even. */
#include "moteseal/baselines.h"
#include "moteseal/paper_modes.h"
#include "moteseal/secp160r1.h"
#include "stand_in.h"

static moteseal_status judge(const uint8_t *signature)
{
    return signature[0] % 2 == 0 ? MOTESEAL_OK : MOTESEAL_NOT_AUTHENTIC;
}

static moteseal_status give_point(uint8_t *point, size_t size, const uint8_t *from)
{
    memset(point, 4, size);
    return from[1] == 0xff ? MOTESEAL_BAD_KEY : MOTESEAL_OK;
}

#define MESSAGE in_bytes message, size_t size
#define BOARD const moteseal_board *board
#define CURVE_STAND_INS(curve, POINT)                                                              \
    STAND_IN(curve##_ibs_verify_first,                                                             \
             (in_bytes signature, in_bytes signer, uint8_t *key, MESSAGE, in_bytes table, BOARD),  \
             (signature, signer, key, message, size, table, board),                                \
             (memset(key, 4, POINT), judge(signature)))                                            \
    STAND_IN(curve##_ibs_verify_cached,                                                            \
             (in_bytes signature, in_bytes signer, in_bytes key, MESSAGE, BOARD),                  \
             (signature, signer, key, message, size, board), judge(signature))                     \
    STAND_IN(curve##_ibs_verify_hinted,                                                            \
             (in_bytes signature, in_bytes signer, in_bytes hint, MESSAGE, BOARD),                 \
             (signature, signer, hint, message, size, board),                                      \
             hint[0] == 4 ? judge(signature) : MOTESEAL_NOT_AUTHENTIC)                             \
    STAND_IN(curve##_ibs_find_key, (uint8_t *key, in_bytes signer, in_bytes table, BOARD),         \
             (key, signer, table, board), give_point(key, POINT, &signer[16]))                     \
    STAND_IN(curve##_ibs_make_hint, (uint8_t *hint, in_bytes signature, in_bytes key, BOARD),      \
             (hint, signature, key, board), give_point(hint, POINT, signature))                    \
    STAND_IN(curve##_ibs_make_hint_plainly,                                                        \
             (uint8_t *hint, in_bytes signature, in_bytes signer, in_bytes table, BOARD),          \
             (hint, signature, signer, table, board), give_point(hint, POINT, signature))          \
    STAND_IN(curve##_ecdsa_verify, (in_bytes signature, in_bytes key, MESSAGE, BOARD),             \
             (signature, key, message, size, board), judge(signature))                             \
    STAND_IN(curve##_ecdsa_verify_hinted, (in_bytes signature, in_bytes hint, MESSAGE, BOARD),     \
             (signature, hint, message, size, board), judge(signature))                            \
    STAND_IN(curve##_ecdsa_make_hint, (uint8_t *hint, in_bytes signature, in_bytes key, BOARD),    \
             (hint, signature, key, board), give_point(hint, POINT, signature))                    \
    STAND_IN(curve##_decompress, (uint8_t *key, in_bytes compressed, BOARD),                       \
             (key, compressed, board), give_point(key, POINT, compressed))

CURVE_STAND_INS(p256, MOTESEAL_P256_PUBLIC_SIZE)
CURVE_STAND_INS(secp160r1, MOTESEAL_SECP160R1_PUBLIC_SIZE)

enum {
    SOLO,
    VOUCHED,
    PLAIN,
    BASIC,
    ENHANCED,
    ECDSA,
    ECDSA_ACCELERATED,
    MODES
};

#define MODES_ON(curve)                                                                            \
    {moteseal_##curve##_command_solo,                                                              \
     moteseal_##curve##_command_vouched,                                                           \
     moteseal_##curve##_command_paper_plain,                                                       \
     moteseal_##curve##_command_paper_basic,                                                       \
     moteseal_##curve##_command_paper_enhanced,                                                    \
     moteseal_##curve##_command_paper_ecdsa,                                                       \
     moteseal_##curve##_command_paper_ecdsa_accelerated}

static const moteseal_command_mode *(*const modes[2][MODES])(void) = {MODES_ON(p256),
                                                                      MODES_ON(secp160r1)};

/* The master's table or, for ECDSA, its public key. The seeds have the same secret. */
static const uint8_t *table_for(size_t curve, size_t mode)
{
    static const uint8_t secret[MOTESEAL_P256_SECRET_SIZE] = {[29] = 0xc0, 0xff, 0xee};
    static uint8_t keys[2][MOTESEAL_P256_PUBLIC_SIZE], tables[2][1024];
    if (keys[0][0] == 0) {
        const uint8_t *shorter = &secret[sizeof secret - MOTESEAL_SECP160R1_SECRET_SIZE];
        REQUIRE(moteseal_p256_public_key(keys[0], secret, NULL) == MOTESEAL_OK);
        REQUIRE(moteseal_secp160r1_public_key(keys[1], shorter, NULL) == MOTESEAL_OK);
        REQUIRE(moteseal_p256_make_table(tables[0], 1024, keys[0], 4, 1) == MOTESEAL_OK);
        REQUIRE(moteseal_secp160r1_make_table(tables[1], 1024, keys[1], 4, 1) == MOTESEAL_OK);
    }
    return mode >= ECDSA ? keys[curve] : tables[curve];
}
