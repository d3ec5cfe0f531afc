/* A BPV table that is damaged must never give a wrong signature. One that is made up, under true
 * tags and checksums, must at least be read within bounds. */
#include "../../../node/src/precompute/bpv.h"
#include "moteseal/secp160r1.h"

enum {
    TAG_AT = MOTESEAL_BPV_HEADER_SIZE - MOTESEAL_BPV_TAG_SIZE,
    ROW_BODY_SIZE = 61
};

static const uint8_t signing_secret[MOTESEAL_SECP160R1_SECRET_SIZE] = {0, 7};

/* Making one is slow, and every fresh node makes the same. */
static void put_real_table(chip *external, const moteseal_bpv_store *store)
{
    static uint8_t made[2][CHIP_SIZE];
    if (made[store->internal][0] == 0) {
        const moteseal_bpv_parameters parameters = {.n = 6, .k = 2, .n_e = 3, .cap = 1000};
        storage memory;
        moteseal_node node;
        moteseal_bpv_maker maker;
        storage_open(&memory, EEPROM_SIZE, 0, MOTESEAL_ECDSA_SECP160R1);
        REQUIRE(moteseal_node_start(&node, &memory.board) == MOTESEAL_OK);
        REQUIRE(moteseal_secp160r1_bpv_make_start(&maker, &node, store, &parameters) ==
                MOTESEAL_OK);
        for (bool done = false; !done;) {
            REQUIRE(moteseal_secp160r1_bpv_make_step(&maker, &done) == MOTESEAL_OK);
        }
        memcpy(made[store->internal], external->bytes, CHIP_SIZE);
        storage_close(&memory);
    }
    memcpy(external->bytes, made[store->internal], CHIP_SIZE);
}

static void tag_header(uint8_t *header, const uint8_t *seed)
{
    uint8_t key[MOTESEAL_SHA256_SIZE], tag[MOTESEAL_SHA256_SIZE];
    moteseal_hmac_key prepared;
    moteseal_sha256 hash;
    moteseal_hmac_prepare(&prepared, seed, MOTESEAL_SEED_SIZE);
    moteseal_hmac_start(&hash, &prepared);
    moteseal_sha256_add(&hash, header, TAG_AT);
    moteseal_hmac_finish(&hash, &prepared, key);
    moteseal_bpv_prf(tag, key, MOTESEAL_BPV_HEADER_TAG, 0, NULL, 0);
    memcpy(&header[TAG_AT], tag, MOTESEAL_BPV_TAG_SIZE);
}

static void make_up_rows(chip *external, moteseal_bpv_view *table, input *in)
{
    if (moteseal_bpv_table_load(table) != MOTESEAL_OK) {
        return;
    }
    memset(&external->bytes[MOTESEAL_BPV_HEADER_SIZE], 0xff, CHIP_SIZE - MOTESEAL_BPV_HEADER_SIZE);
    for (uint16_t index = 0; index < moteseal_bpv_row_count(table); index++) {
        uint8_t row[ROW_BODY_SIZE + MOTESEAL_BPV_TAG_SIZE];
        take_field(in, row, ROW_BODY_SIZE);
        REQUIRE(moteseal_bpv_write_row(table, index, row));
    }
}

static void use_bpv_table(input *in)
{
    const uint8_t options = take_byte(in);
    const bool made_up = options & 2;
    chip external;
    storage memory;
    moteseal_node node;
    uint64_t counter = 0;
    const moteseal_bpv_store store = {&external.flash, 0, CHIP_SIZE, options & 1};
    chip_open(&external);
    put_real_table(&external, &store);
    storage_open(&memory, EEPROM_SIZE, 0, MOTESEAL_ECDSA_SECP160R1);
    REQUIRE(moteseal_node_start(&node, &memory.board) == MOTESEAL_OK);
    REQUIRE(moteseal_node_take_counter(&node, &counter) == MOTESEAL_OK); /* as the maker did */

    damage(external.bytes, CHIP_SIZE, in);
    if (made_up) {
        moteseal_bpv_view table = {.node = &node, .store = &store, .body_size = ROW_BODY_SIZE};
        table.curve = MOTESEAL_ECDSA_SECP160R1;
        tag_header(external.bytes, &memory.bytes[MOTESEAL_IDENTITY_SEED]);
        make_up_rows(&external, &table, in);
    }
    moteseal_bpv bpv;
    uint8_t signature[MOTESEAL_SECP160R1_SIGNATURE_SIZE], key[MOTESEAL_SECP160R1_PUBLIC_SIZE];
    if (moteseal_secp160r1_bpv_open(&bpv, &node, &store) == MOTESEAL_OK &&
        moteseal_secp160r1_ecdsa_bpv_sign(signature, signing_secret, &options, 1, &bpv) ==
            MOTESEAL_OK &&
        !made_up) {
        REQUIRE(moteseal_secp160r1_public_key(key, signing_secret, NULL) == MOTESEAL_OK);
        REQUIRE(moteseal_secp160r1_ecdsa_verify(signature, key, &options, 1, NULL) == MOTESEAL_OK);
    }
    storage_close(&memory);
}
