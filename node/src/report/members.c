#include "members.h"

#include "../base/libc.h"
#include "cose.h"

#define MAX_OTHER_ENTRIES 22 /* with the algorithm, the map's head is still one byte */

/* Each `take` consumes the start of `in`. After a false, `in` is of no use, except that
 * take_byte leaves it as it was. */

static bool take_byte(moteseal_span *in, uint8_t expected)
{
    if (in->size == 0 || in->bytes[0] != expected) {
        return false;
    }
    in->bytes++;
    in->size--;
    return true;
}

static bool take_any(moteseal_span *in, uint8_t *byte)
{
    if (in->size == 0) {
        return false;
    }
    *byte = in->bytes[0];
    return take_byte(in, *byte);
}

/* Only the shortest form, and only up to 65,535. */
static bool take_head(moteseal_span *in, uint8_t major, size_t *argument)
{
    uint8_t first = 0, high = 0, low = 0;
    if (!take_any(in, &first)) {
        return false;
    }
    first ^= major;
    if (first < ONE_BYTE_FOLLOWS) {
        *argument = first;
        return true;
    }
    bool shortest = first == ONE_BYTE_FOLLOWS ? take_any(in, &low) && low >= ONE_BYTE_FOLLOWS
                                              : first == TWO_BYTES_FOLLOW && take_any(in, &high) &&
                                                    take_any(in, &low) && high != 0;
    *argument = (size_t)high << 8 | low;
    return shortest;
}

static bool take_string(moteseal_span *in, moteseal_span *string)
{
    if (!take_head(in, MOTESEAL_CBOR_BYTES, &string->size) || string->size > in->size) {
        return false;
    }
    string->bytes = in->bytes;
    in->bytes += string->size;
    in->size -= string->size;
    return true;
}

/* -65536 - code, which CBOR writes as 65535 + code. */
static bool take_algorithm(moteseal_span *in, uint8_t code)
{
    return take_byte(in, MOTESEAL_CBOR_NEGATIVE + FOUR_BYTES_FOLLOW) && take_byte(in, 0) &&
           take_byte(in, 1) && take_byte(in, 0) && take_byte(in, (uint8_t)(code - 1));
}

static bool is_small_map(uint8_t head)
{
    return head >= MOTESEAL_CBOR_MAP && head <= MOTESEAL_CBOR_MAP + MAX_OTHER_ENTRIES;
}

static bool is_usual(const moteseal_member *member)
{
    moteseal_span entries = member->entries;
    return member->map == MOTESEAL_CBOR_MAP + 1 && take_byte(&entries, CONTENT_TYPE_LABEL) &&
           take_byte(&entries, ONE_BYTE_FOLLOWS) && take_byte(&entries, SENML_CBOR) &&
           entries.size == 0;
}

static bool take_member(moteseal_span *in, moteseal_member *member)
{
    memset(member, 0, sizeof *member);
    if (take_byte(in, MOTESEAL_CBOR_ARRAY + 2) &&
        !(take_string(in, &member->entries) && take_any(&member->entries, &member->map) &&
          is_small_map(member->map) && !is_usual(member))) {
        return false;
    }
    return take_string(in, &member->payload);
}

static moteseal_status open_report(moteseal_member *member, moteseal_span *signature,
                                   moteseal_span *in, uint8_t code)
{
    (void)take_byte(in, MOTESEAL_CBOR_TAG + SIGN1_TAG);
    if (!(take_byte(in, MOTESEAL_CBOR_ARRAY + 4) && take_string(in, &member->entries) &&
          take_byte(in, MOTESEAL_CBOR_MAP) && take_string(in, &member->payload) &&
          take_string(in, signature) && in->size == 0 && take_any(&member->entries, &member->map) &&
          is_small_map((uint8_t)(member->map - 1)) &&
          take_byte(&member->entries, ALGORITHM_LABEL))) {
        return MOTESEAL_BAD_INPUT;
    }
    if (!take_algorithm(&member->entries, code)) {
        return MOTESEAL_WRONG_SCHEME;
    }
    member->map--;
    if (is_usual(member)) {
        member->map = 0;
        member->entries.size = 0;
    }
    return MOTESEAL_OK;
}

/* Strictly, so that no member is there twice. */
static bool ascend(moteseal_members members)
{
    while (members.rest.size != 0) {
        const moteseal_member previous = members.first;
        if (!take_member(&members.rest, &members.first) ||
            moteseal_member_compare(&previous, &members.first) >= 0) {
            return false;
        }
    }
    return true;
}

static moteseal_status open_bundle(moteseal_members *members, moteseal_span *signature,
                                   uint8_t code)
{
    moteseal_span *in = &members->rest;
    size_t number = 0;
    if (!take_head(in, MOTESEAL_CBOR_UNSIGNED, &number) || number == 0) {
        return MOTESEAL_BAD_INPUT;
    }
    if (number != MOTESEAL_BUNDLE_VERSION) {
        return MOTESEAL_UNKNOWN_VERSION;
    }
    if (!(take_head(in, MOTESEAL_CBOR_UNSIGNED, &number) && take_string(in, signature) &&
          in->size != 0 && in->bytes[in->size - 1] == MOTESEAL_BUNDLE_END)) {
        return MOTESEAL_BAD_INPUT;
    }
    if (number != code) {
        return MOTESEAL_WRONG_SCHEME;
    }
    in->size--;
    return take_member(in, &members->first) && ascend(*members) ? MOTESEAL_OK : MOTESEAL_BAD_INPUT;
}

moteseal_status moteseal_members_open(moteseal_members *members, moteseal_span *signature,
                                      moteseal_span message, uint8_t code)
{
    memset(members, 0, sizeof *members);
    members->rest = message;
    return take_byte(&members->rest, MOTESEAL_BUNDLE_START)
               ? open_bundle(members, signature, code)
               : open_report(&members->first, signature, &members->rest, code);
}

void moteseal_members_advance(moteseal_members *members)
{
    members->ended = !take_member(&members->rest, &members->first);
}

static int compare_spans(const moteseal_span *left, const moteseal_span *right)
{
    if (left->size != right->size) {
        return left->size < right->size ? -1 : 1;
    }
    return left->size == 0 ? 0 : memcmp(left->bytes, right->bytes, left->size);
}

int moteseal_member_compare(const moteseal_member *left, const moteseal_member *right)
{
    int order = compare_spans(&left->payload, &right->payload);
    if (order == 0) {
        order = left->map - right->map;
    }
    return order != 0 ? order : compare_spans(&left->entries, &right->entries);
}

void moteseal_member_put(moteseal_cbor *out, const moteseal_member *member)
{
    if (member->map != 0) {
        moteseal_cbor_byte(out, MOTESEAL_CBOR_ARRAY + 2);
        moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, 1 + member->entries.size);
        moteseal_cbor_byte(out, member->map);
        moteseal_cbor_raw(out, member->entries.bytes, member->entries.size);
    }
    moteseal_cbor_head(out, MOTESEAL_CBOR_BYTES, member->payload.size);
    moteseal_cbor_raw(out, member->payload.bytes, member->payload.size);
}
