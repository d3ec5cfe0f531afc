#include "input.h"

#include <signal.h>

/* libFuzzer takes SIGUSR1 as a request to finish. */
static void finish(int signal_number)
{
    (void)signal_number;
    (void)raise(SIGUSR1);
}

/* So that a run can be limited by CPU time, which does not depend on how busy the machine is. */
__attribute__((constructor)) static void finish_at_the_cpu_limit(void)
{
    (void)signal(SIGXCPU, finish);
}

input take_bytes(input *in, size_t most)
{
    const input taken = {in->bytes, most < in->size ? most : in->size};
    in->bytes += taken.size;
    in->size -= taken.size;
    return taken;
}

uint8_t take_byte(input *in)
{
    const input taken = take_bytes(in, 1);
    return taken.size == 0 ? 0 : taken.bytes[0];
}

uint16_t take_pair(input *in)
{
    const unsigned high = take_byte(in);
    return (uint16_t)(high << 8 | take_byte(in));
}

uint32_t take_word(input *in)
{
    const uint32_t high = take_pair(in);
    return high << 16 | take_pair(in);
}

input take_piece(input *in)
{
    return take_bytes(in, take_pair(in));
}

void take_field(input *in, uint8_t *field, size_t size)
{
    const input taken = take_bytes(in, size);
    memset(field, 0, size);
    memcpy(field, taken.bytes, taken.size);
}

bool is_genuine(input message)
{
    static uint8_t list[1 << 16];
    static size_t size;
    if (size == 0) {
        FILE *file = fopen("genuine", "rb");
        REQUIRE(file != NULL);
        size = fread(list, 1, sizeof list, file);
        REQUIRE(fclose(file) == 0 && size < sizeof list);
    }
    for (input rest = {list, size}; rest.size != 0;) {
        const input known = take_piece(&rest);
        if (known.size == message.size && memcmp(known.bytes, message.bytes, known.size) == 0) {
            return true;
        }
    }
    return false;
}

uint8_t *exact_buffer(input contents, size_t capacity)
{
    /* NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): ASan allows a size of 0 */
    uint8_t *buffer = malloc(capacity);
    REQUIRE(buffer != NULL);
    take_field(&contents, buffer, capacity);
    return buffer;
}
