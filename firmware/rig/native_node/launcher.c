/* The first message on the probe is a zero byte and the two ports, or else the text of an error. */
#include "../../app/native_node/launcher.h"

#include "../probe.h"

static void write_text(const char *text)
{
    for (; *text != '\0'; text++) {
        probe_write((uint8_t)*text);
    }
}

void launcher_tell_ports(uint16_t coap, uint16_t http)
{
    probe_write(0);
    probe_write((uint8_t)(coap >> 8));
    probe_write((uint8_t)coap);
    probe_write((uint8_t)(http >> 8));
    probe_write((uint8_t)http);
    probe_raise(PROBE_SEND);
}

void launcher_tell_failure(const char *what, const char *which, const char *problem)
{
    write_text(what);
    write_text(which);
    write_text(": ");
    write_text(problem);
    probe_raise(PROBE_SEND);
}

void launcher_tell(const uint8_t *head, size_t head_size, const uint8_t *body, size_t body_size)
{
    for (size_t i = 0; i < head_size + body_size; i++) {
        probe_write(i < head_size ? head[i] : body[i - head_size]);
    }
    probe_raise(PROBE_SEND);
}

bool launcher_has_more(void)
{
    return probe_ready();
}

void launcher_read(uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        bytes[i] = probe_read();
    }
}
