/* Writes CBOR (RFC 8949) in its shortest form. */
#ifndef MOTESEAL_CBOR_H
#define MOTESEAL_CBOR_H

#include <stddef.h>
#include <stdint.h>

/* Major types, as they lie in an item's first byte. An argument below 24 may be added to one. */
enum {
    MOTESEAL_CBOR_UNSIGNED = 0x00,
    MOTESEAL_CBOR_NEGATIVE = 0x20,
    MOTESEAL_CBOR_BYTES = 0x40,
    MOTESEAL_CBOR_TEXT = 0x60,
    MOTESEAL_CBOR_ARRAY = 0x80,
    MOTESEAL_CBOR_MAP = 0xa0,
    MOTESEAL_CBOR_TAG = 0xc0,
};

/* Added to a major type, these announce a longer argument. */
#define ONE_BYTE_FOLLOWS 24
#define TWO_BYTES_FOLLOW 25
#define FOUR_BYTES_FOLLOW 26
#define EIGHT_BYTES_FOLLOW 27

/* With null `bytes` it only measures. Measure first: writing checks no bound. */
typedef struct moteseal_cbor {
    uint8_t *bytes;
    size_t size;
} moteseal_cbor;

void moteseal_cbor_byte(moteseal_cbor *out, uint8_t byte);
void moteseal_cbor_raw(moteseal_cbor *out, const void *bytes, size_t size);

/* The start of a string, array or map. `length` is below 2^32. */
void moteseal_cbor_head(moteseal_cbor *out, uint8_t major, size_t length);

/* By address, which on an 8-bit core is much less code at each call. */
void moteseal_cbor_integer(moteseal_cbor *out, const int64_t *value);

/* mantissa * 10^exponent: an integer if the exponent is 0, and otherwise a decimal fraction. */
void moteseal_cbor_decimal(moteseal_cbor *out, const int64_t *mantissa, int8_t exponent);

#endif
