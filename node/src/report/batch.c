/* A batch: its payload is [head, name, rows]. */
#include "batch.h"

#include "../base/half.h"
#include "../base/word.h"
#include "../store/counter.h"
#include "scheme.h"

#define FORMAT_VERSION 2 /* of the payloads that start with a byte string; an outcome has 3 */
#define OPENING_SIZE 7U  /* the version and the counter */

typedef struct payload {
    const moteseal_batch *batch;
    uint8_t opening[OPENING_SIZE];
    char name[MOTESEAL_NAME_MAX + 1];
} payload;

static void put_payload(moteseal_cbor *out, const payload *pack, const moteseal_board *board)
{
    (void)board;
    const moteseal_batch *batch = pack->batch;
    const size_t name_size = moteseal_name_length(pack->name);
    const size_t context_size =
        batch->is_outcome ? MOTESEAL_BATCH_OUTCOME_SIZE : sizeof batch->context;
    moteseal_cbor_byte(out, MOTESEAL_CBOR_ARRAY + 3);
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, OPENING_SIZE + context_size + batch->nonce_size);
    moteseal_cbor_raw(out, pack->opening, OPENING_SIZE);
    moteseal_cbor_raw(out, batch->context, context_size);
    moteseal_cbor_raw(out, batch->nonce, batch->nonce_size);
    moteseal_cbor_head(out, MOTESEAL_CBOR_TEXT, name_size);
    moteseal_cbor_raw(out, pack->name, name_size);
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, batch->rows_size);
    moteseal_cbor_raw(out, batch->rows, batch->rows_size);
}

#include "envelope.inc"

static MOTESEAL_OWN_FRAME moteseal_status write_unsigned(moteseal_node *node,
                                                         const moteseal_batch *batch,
                                                         uint8_t *report, size_t capacity,
                                                         outline *parts)
{
    payload pack = {.batch = batch, .opening = {(uint8_t)(FORMAT_VERSION + batch->is_outcome)}};
    const uint64_t counter = moteseal_counter_peek(node);
    moteseal_half_encode(&pack.opening[1], (uint16_t)(counter >> 32));
    moteseal_word_encode(&pack.opening[3], (uint32_t)counter);
    const moteseal_status status = moteseal_node_name(node, pack.name);
    return status == MOTESEAL_OK ? write_envelope(node, &pack, report, capacity, parts) : status;
}

moteseal_status moteseal_batch_sign(moteseal_node *node, const moteseal_batch *batch,
                                    uint8_t *report, size_t capacity, size_t *size)
{
    outline parts = {0};
    const moteseal_status status = write_unsigned(node, batch, report, capacity, &parts);
    return finish(status, node, NULL, report, &parts, size);
}
