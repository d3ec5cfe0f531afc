/* A report whose payload is SenML. */
#include "moteseal/report.h"

#include "../store/counter.h"
#include "senml.h"

typedef moteseal_pack payload;
#define put_payload moteseal_senml_write
#define CONTENT_TYPE SENML_CBOR

#include "envelope.inc"

/* Adds the name and counter to `contents`. */
static MOTESEAL_OWN_FRAME moteseal_status write_unsigned(moteseal_node *node,
                                                         const moteseal_pack *contents,
                                                         uint8_t *report, size_t capacity,
                                                         outline *parts)
{
    char name[MOTESEAL_NAME_MAX + 1];
    moteseal_status status = moteseal_node_name(node, name);
    if (status != MOTESEAL_OK) {
        return status;
    }
    moteseal_pack pack = *contents;
    pack.node = name;
    pack.counter = (int64_t)moteseal_counter_peek(node);
    if (!moteseal_senml_is_valid(&pack, node->board)) {
        return MOTESEAL_BAD_INPUT;
    }
    return write_envelope(node, &pack, report, capacity, parts);
}

static MOTESEAL_INLINE moteseal_status sign(moteseal_node *node, moteseal_pool *pool,
                                            const moteseal_reading *readings, size_t count,
                                            const int64_t *time, const uint8_t *nonce,
                                            size_t nonce_size, uint8_t *report, size_t capacity,
                                            size_t *size)
{
    moteseal_pack pack = {.readings = readings,
                          .count = count,
                          .time = time,
                          .nonce = nonce,
                          .nonce_size = nonce_size};
    outline parts = {0};
    moteseal_status status = write_unsigned(node, &pack, report, capacity, &parts);
    return finish(status, node, pool, report, &parts, size);
}

moteseal_status moteseal_report_sign(moteseal_node *node, const moteseal_reading *readings,
                                     size_t count, const int64_t *time, const uint8_t *nonce,
                                     size_t nonce_size, uint8_t *report, size_t capacity,
                                     size_t *size)
{
    return sign(node, NULL, readings, count, time, nonce, nonce_size, report, capacity, size);
}

moteseal_status moteseal_pool_report_sign(moteseal_pool *pool, const moteseal_reading *readings,
                                          size_t count, const int64_t *time, const uint8_t *nonce,
                                          size_t nonce_size, uint8_t *report, size_t capacity,
                                          size_t *size)
{
    return sign(pool->node, pool, readings, count, time, nonce, nonce_size, report, capacity, size);
}
