/* The envelope of a report: COSE_Sign1 (RFC 9052). An image has one kind of report, so each kind
 * compiles its own copy, and calls nothing through a pointer. The includer defines:
 *
 *   payload       a type
 *   put_payload   (moteseal_cbor *, const payload *, const moteseal_board *)
 *   CONTENT_TYPE  if the protected header is to have one */
#include "../base/rom.h"
#include "../base/secrets.h"
#include "cose.h"
#include "pooled.h"
#include "scheme.h"

#ifdef CONTENT_TYPE
#define PROTECTED_ENTRIES 2
#else
#define PROTECTED_ENTRIES 1
#endif

#define PROTECTED_AT 2U /* after the tag and the array's head */

/* How the Sig_structure starts: an array of four, and the text "Signature1". */
static const uint8_t context[] MOTESEAL_ROM = {0x84, 0x6a, 'S', 'i', 'g', 'n',
                                               'a',  't',  'u', 'r', 'e', '1'};

static MOTESEAL_OWN_FRAME void put_protected_header(moteseal_cbor *out, const moteseal_node *node)
{
    moteseal_cbor_byte(out, MOTESEAL_CBOR_MAP + PROTECTED_ENTRIES);
    moteseal_cbor_byte(out, ALGORITHM_LABEL);
    moteseal_scheme_put_algorithm(out, node);
#ifdef CONTENT_TYPE
    moteseal_cbor_byte(out, CONTENT_TYPE_LABEL);
    moteseal_cbor_head(out, MOTESEAL_CBOR_UNSIGNED, CONTENT_TYPE);
#endif
}

/* Where the parts of a report lie. */
typedef struct outline {
    size_t unprotected_at;
    size_t payload_end;
    size_t signature_at;
} outline;

/* Writes or measures all that comes before the signature's own bytes. */
static void put_envelope(moteseal_cbor *out, const payload *pack, size_t payload_size,
                         const moteseal_node *node, outline *parts)
{
    moteseal_cbor header = {NULL, 0};
    put_protected_header(&header, node);
    moteseal_cbor_byte(out, MOTESEAL_CBOR_TAG + SIGN1_TAG);
    moteseal_cbor_byte(out, MOTESEAL_CBOR_ARRAY + 4);
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, header.size);
    put_protected_header(out, node);
    parts->unprotected_at = out->size;
    moteseal_cbor_byte(out, MOTESEAL_CBOR_MAP);
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, payload_size);
    if (out->bytes == NULL) {
        out->size += payload_size;
    } else {
        put_payload(out, pack, node->board);
    }
    parts->payload_end = out->size;
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, moteseal_scheme_signature_size(node));
    parts->signature_at = out->size;
}

/* Takes no counter value unless the report will fit. `pack` has the value that comes next. */
static moteseal_status write_envelope(moteseal_node *node, const payload *pack, uint8_t *report,
                                      size_t capacity, outline *parts)
{
    moteseal_cbor measured = {NULL, 0};
    moteseal_cbor out = {NULL, 0};
    put_payload(&measured, pack, node->board);
    put_envelope(&out, pack, measured.size, node, parts);
    if (report == NULL || out.size + moteseal_scheme_signature_size(node) > capacity) {
        return MOTESEAL_NO_ROOM;
    }
    uint64_t taken = 0;
    moteseal_status status = moteseal_node_take_counter(node, &taken);
    if (status == MOTESEAL_OK) {
        out.bytes = report;
        out.size = 0;
        put_envelope(&out, pack, measured.size, node, parts);
    }
    return status;
}

/* From the protected header to the end of the payload, the Sig_structure differs from the
 * message in one byte: it has empty external data where the message has an empty map. So the
 * message is signed where it lies, and the context borrows the signature's place. */
static MOTESEAL_INLINE moteseal_status sign_in_place(const moteseal_node *node, moteseal_pool *pool,
                                                     uint8_t *report, const outline *parts)
{
    uint8_t *signature = report + parts->signature_at;
    moteseal_rom_read(signature, context, sizeof context);
    report[parts->unprotected_at] = MOTESEAL_CBOR_BYTES;
    const uint8_t *rest = report + PROTECTED_AT;
    const size_t rest_size = parts->payload_end - PROTECTED_AT;
    moteseal_status status =
        pool != NULL
            ? moteseal_pooled_sign(pool, signature, signature, sizeof context, rest, rest_size)
            : moteseal_scheme_sign(node, signature, signature, sizeof context, rest, rest_size);
    report[parts->unprotected_at] = MOTESEAL_CBOR_MAP;
    return status;
}

/* Signs the envelope if `status` says that it was written, and gives the report's size.
 * `pool` may be null. */
static MOTESEAL_INLINE moteseal_status finish(moteseal_status status, const moteseal_node *node,
                                              moteseal_pool *pool, uint8_t *report,
                                              const outline *parts, size_t *size)
{
    if (status == MOTESEAL_OK) {
        status = sign_in_place(node, pool, report, parts);
    }
    bool sized = status == MOTESEAL_OK || status == MOTESEAL_NO_ROOM;
    *size = sized ? parts->signature_at + moteseal_scheme_signature_size(node) : 0;
    return status;
}
