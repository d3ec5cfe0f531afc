/* All that a report knows of its signature scheme. In an image with one scheme, each choice here
 * is made by the compiler. */
#ifndef MOTESEAL_REPORT_SCHEME_H
#define MOTESEAL_REPORT_SCHEME_H

#include "../sign/suites.h"
#include "../store/identity.h"
#include "cbor.h"
#include "cose.h"

static inline void moteseal_scheme_put_algorithm(moteseal_cbor *out, const moteseal_node *node)
{
    if (moteseal_scheme_of(node) == MOTESEAL_ECDSA_P256) {
        moteseal_cbor_head(out, MOTESEAL_CBOR_NEGATIVE, -1 - ALGORITHM_ES256);
    } else {
        int64_t algorithm = ALGORITHM_PRIVATE - moteseal_scheme_of(node);
        moteseal_cbor_integer(out, &algorithm);
    }
}

#define MOTESEAL_SIZE_CASE(code, name, size)                                                       \
    case code:                                                                                     \
        return size;

static inline size_t moteseal_scheme_signature_size(const moteseal_node *node)
{
    /* NOLINTBEGIN(bugprone-branch-clone): some curves have equal sizes */
    switch (moteseal_scheme_of(node)) {
        MOTESEAL_SUITES(MOTESEAL_SIZE_CASE, MOTESEAL_SIZE_CASE, MOTESEAL_SIZE_CASE)
    default:
        return MOTESEAL_P256_SIGNATURE_SIZE;
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

/* Signs `prefix` followed by `rest` with the node's secret. `signature` may overlap `prefix`. */
MOTESEAL_MUST_USE moteseal_status moteseal_scheme_sign(const moteseal_node *node,
                                                       uint8_t *signature, const uint8_t *prefix,
                                                       size_t prefix_size, const uint8_t *rest,
                                                       size_t rest_size);

#endif
