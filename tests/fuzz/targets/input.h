/* What every target shares: cutting libFuzzer's input into fields, and stating invariants. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(bool holds, const char *condition, const char *file, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "%s:%d: it does not hold that %s\n", file, line, condition);
        abort();
    }
}

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* What is left of the input. Past its end, every field is zero or empty. */
typedef struct input {
    const uint8_t *bytes;
    size_t size;
} input;

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

input take_bytes(input *in, size_t most);
uint8_t take_byte(input *in);
uint16_t take_pair(input *in);
uint32_t take_word(input *in);

/* Two bytes of length, and then that many. */
input take_piece(input *in);

/* Fills all of `field`. */
void take_field(input *in, uint8_t *field, size_t size);

/* Whether `message` is one of the pieces in the file "genuine", which came with the seeds. */
bool is_genuine(input message);

/* Exactly `capacity` bytes of heap, so that ASan sees one byte too many. They start with as much
 * of `contents` as fits. The caller frees them. */
uint8_t *exact_buffer(input contents, size_t capacity);

#endif
