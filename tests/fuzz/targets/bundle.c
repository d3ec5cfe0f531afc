/* A relay adds untrusted messages to a bundle. A refusal changes nothing; a success gives a bundle
 * that reads back as itself, with the members of both, whichever of the two came first. */
#include "moteseal/bundle.h"

#include "../../../node/src/report/members.h"
#include "input.h"
#include "moteseal/bls12_381.h"
#include "moteseal/bn158.h"
#include "moteseal/scheme.h"
#include "moteseal/ss353.h"
#include "stand_in.h"

typedef moteseal_status adder(uint8_t *bundle, size_t *size, size_t capacity,
                              const uint8_t *message, size_t message_size,
                              const moteseal_board *board);

typedef struct suite {
    adder *add;
    uint8_t code;
} suite;

static const suite suites[] = {
    {moteseal_bundle_add_bls12_381, MOTESEAL_BLS_BLS12_381},
    {moteseal_bundle_add_bn158, MOTESEAL_BLS_BN158},
    {moteseal_bundle_add_ss353, MOTESEAL_BLS_SS353},
    {moteseal_bundle_add_bls12_381, MOTESEAL_BLS_BLS12_381},
};

static moteseal_status exclusive_or(uint8_t *sum, const uint8_t *signature, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        sum[i] ^= signature[i];
    }
    return MOTESEAL_OK;
}

#define FOLD_STAND_IN(curve, CURVE)                                                                \
    STAND_IN(curve##_bls_fold, (uint8_t *sum, in_bytes signature, const moteseal_board *board),    \
             (sum, signature, board),                                                              \
             exclusive_or(sum, signature, MOTESEAL_##CURVE##_SIGNATURE_SIZE))
FOLD_STAND_IN(bls12_381, BLS12_381)
FOLD_STAND_IN(bn158, BN158)
FOLD_STAND_IN(ss353, SS353)

/* They must ascend strictly, so that none is there twice. */
static size_t count_members(const suite *of, input message)
{
    moteseal_members members;
    moteseal_span signature;
    if (message.size == 0) {
        return 0;
    }
    const moteseal_span span = {message.bytes, message.size};
    REQUIRE(moteseal_members_open(&members, &signature, span, of->code) == MOTESEAL_OK);
    size_t count = 0;
    for (; !members.ended; count++) {
        const moteseal_member previous = members.first;
        moteseal_members_advance(&members);
        REQUIRE(members.ended || moteseal_member_compare(&previous, &members.first) < 0);
    }
    return count;
}

static void check_sum(const suite *of, input before, input message, input after)
{
    const size_t count = count_members(of, after);
    REQUIRE(count == count_members(of, before) + count_members(of, message));
    REQUIRE(count <= MOTESEAL_BUNDLE_REPORTS_MAX && after.size <= before.size + message.size);

    uint8_t *other = exact_buffer(after, after.size);
    size_t size = 0;
    REQUIRE(of->add(other, &size, after.size, message.bytes, message.size, NULL) == MOTESEAL_OK);
    if (before.size != 0) {
        REQUIRE(of->add(other, &size, after.size, before.bytes, before.size, NULL) == MOTESEAL_OK);
    }
    REQUIRE(size == after.size && memcmp(other, after.bytes, size) == 0);
    free(other);
}

static void add(const suite *of, uint8_t *bundle, size_t *size, size_t capacity, input untrusted)
{
    uint8_t *message = exact_buffer(untrusted, untrusted.size);
    uint8_t *old = exact_buffer((input){bundle, capacity}, capacity);
    const input before = {old, *size};
    if (of->add(bundle, size, capacity, message, untrusted.size, NULL) == MOTESEAL_OK) {
        REQUIRE(*size <= capacity);
        check_sum(of, before, untrusted, (input){bundle, *size});
    } else {
        REQUIRE(*size == before.size && memcmp(bundle, old, capacity) == 0);
    }
    free(old);
    free(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    input in = {bytes, size};
    const uint8_t options = take_byte(&in);
    const size_t room = (size_t)4 * take_byte(&in);
    const input start = take_piece(&in);
    arithmetic_is_real = options < COUNT_OF(suites);
    size_t bundle_size = start.size;
    uint8_t *bundle = exact_buffer(start, start.size + room);
    for (unsigned steps = 0; in.size != 0 && steps < 6; steps++) {
        add(&suites[options % COUNT_OF(suites)], bundle, &bundle_size, start.size + room,
            take_piece(&in));
    }
    free(bundle);
    return 0;
}
