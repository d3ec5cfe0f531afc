#include "arguments.h"

#include <stdlib.h>

#include "launcher.h"

void require(const char *problem, const char *what, const char *which)
{
    if (problem != NULL) {
        launcher_tell_failure(what, which, problem);
        exit(UNUSABLE_INPUT);
    }
}

uint32_t read_number(const char *text)
{
    char *end = NULL;
    unsigned long long value = strtoull(text, &end, 10);
    require(end == text || *end != '\0' || value > UINT32_MAX ? "not a number of 32 bits" : NULL,
            "", text);
    return (uint32_t)value;
}

const uint8_t *read_from_launcher(uint8_t *bytes, size_t capacity, const char *size_text)
{
    uint32_t size = read_number(size_text);
    require(size > capacity ? "too many bytes" : NULL, "", size_text);
    launcher_read(bytes, size);
    return size > 0 ? bytes : NULL;
}
