/* What the generators share across curves. docs/formats/storage.md has the table's format and the
 * draws. */
#ifndef MOTESEAL_PRECOMPUTE_BPV_H
#define MOTESEAL_PRECOMPUTE_BPV_H

#include "moteseal/bpv.h"
#include "moteseal/sha256.h"

#define MOTESEAL_BPV_HEADER_SIZE 56U
#define MOTESEAL_BPV_TAG_SIZE 16U
#define MOTESEAL_BPV_BODY_MAX 96U /* a row's scalar, x and y on the largest curve */

/* Every output is kept secret or cut short, so that none can be extended. */
typedef enum moteseal_bpv_purpose {
    MOTESEAL_BPV_HEADER_TAG = 'H',
    MOTESEAL_BPV_ROW_STREAM = 'E',
    MOTESEAL_BPV_ROW_TAG = 'T',
    MOTESEAL_BPV_ROW_SCALAR = 'K',
    MOTESEAL_BPV_WALK_START = 'W',
    MOTESEAL_BPV_INDICES = 'I',
} moteseal_bpv_purpose;

/* bpv_rows.c */

void moteseal_bpv_prf(uint8_t out[MOTESEAL_SHA256_SIZE], const uint8_t *key,
                      moteseal_bpv_purpose purpose, uint32_t number, const uint8_t *data,
                      size_t size);

/* Timing shows only the answer. */
bool moteseal_bpv_tags_match(const uint8_t *x, const uint8_t *y, size_t size);

static inline uint16_t moteseal_bpv_row_count(const moteseal_bpv_view *table)
{
    return (uint16_t)(table->parameters.n + table->parameters.n_e);
}

/* From the header's start. `index` is secret. */
uint32_t moteseal_bpv_row_offset(const moteseal_bpv_view *table, uint16_t index);

/* `row` holds a body and has room for a tag after it. A read keeps `index` as secret as the medium
 * allows; a write spoils `row`. */
MOTESEAL_MUST_USE bool moteseal_bpv_read_row(const moteseal_bpv_view *table, uint16_t index,
                                             uint8_t *row);
MOTESEAL_MUST_USE bool moteseal_bpv_write_row(const moteseal_bpv_view *table, uint16_t index,
                                              uint8_t *row);

/* Programs up to a row of bytes, and reads them back. */
MOTESEAL_MUST_USE bool moteseal_bpv_write(const moteseal_bpv_store *store, uint32_t offset,
                                          const uint8_t *bytes, size_t size);

/* bpv_table.c. The caller has set the table's node, store, curve and body size. */

MOTESEAL_MUST_USE moteseal_status moteseal_bpv_table_load(moteseal_bpv_view *table);

/* Describes a new table with a key of its own. Writes nothing to the store. */
MOTESEAL_MUST_USE moteseal_status
moteseal_bpv_table_plan(moteseal_bpv_view *table, const moteseal_bpv_parameters *parameters);

/* Writes the header, which makes the rows a table. */
MOTESEAL_MUST_USE bool moteseal_bpv_table_commit(const moteseal_bpv_view *table);

/* Whether the node's own key is on the table's curve. */
bool moteseal_bpv_suits_node(const moteseal_bpv_view *table);

/* bpv_strength.c */

/* MOTESEAL_BAD_INPUT if out of range, and MOTESEAL_BAD_KEY if too weak for this build. */
MOTESEAL_MUST_USE moteseal_status
moteseal_bpv_check_parameters(const moteseal_bpv_parameters *parameters);

/* bpv_draw.c */

/* Loads the table, if it is within its cap, and takes a new key for indices. */
MOTESEAL_MUST_USE moteseal_status moteseal_bpv_begin(moteseal_bpv *bpv);

/* Spends one count of the cap, durably, then chooses k rows and, after them, the walk's.
 * `digest` may be null, and is not used with a walk. */
MOTESEAL_MUST_USE moteseal_status moteseal_bpv_draw(moteseal_bpv *bpv, const uint8_t *digest);

/* bpv_make.c */

MOTESEAL_MUST_USE moteseal_status
moteseal_bpv_maker_begin(moteseal_bpv_maker *maker, const moteseal_bpv_parameters *parameters);

/* `done` is false on entry. `work_on_row` does one step, and counts the row once it is written. */
MOTESEAL_MUST_USE moteseal_status moteseal_bpv_maker_step(
    moteseal_bpv_maker *maker, bool *done, bool (*work_on_row)(moteseal_bpv_maker *));

void moteseal_bpv_maker_close(moteseal_bpv_maker *maker);

#endif
