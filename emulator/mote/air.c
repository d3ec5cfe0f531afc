#include "air.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../firmware/rig/probe.h"
#include "../core.h"
#include "../lines.h"
#include "../meter.h"
#include "cc2420.h"

#define CRYSTAL_HZ 32768
#define MILLION 1000000
#define MICROHERTZ_PERIOD ((wide)UINT64_C(1000000000000000000))
#define BUFFER_SIZE 4096

__extension__ typedef unsigned __int128 wide;

typedef struct buffer {
    uint8_t bytes[BUFFER_SIZE];
    size_t start, end;
} buffer;

uint64_t air_now;
unsigned air_millivolts;

static uint64_t started, known, stop, asleep;
static uint64_t crystal_microhertz;
static buffer serial_in, serial_out, probe_in, probe_out;

static void put(buffer *queue, uint8_t byte)
{
    if (queue->start == queue->end) {
        queue->start = queue->end = 0;
    }
    if (queue->end == sizeof queue->bytes) {
        fail("a line of the emulator's has overflowed");
    }
    queue->bytes[queue->end++] = byte;
}

static void put_hex(buffer *queue, const char *text)
{
    for (text += strspn(text, " "); strspn(text, "0123456789abcdef") >= 2; text += 2) {
        const char digits[] = {text[0], text[1], '\0'};
        put(queue, (uint8_t)strtoul(digits, NULL, 16));
    }
}

static void print_hex(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        printf("%02x", bytes[i]);
    }
    printf("\n");
}

static void tell(const char *kind, buffer *queue)
{
    printf("%s ", kind);
    print_hex(queue->bytes, queue->end);
    queue->end = 0;
}

static void hear(char *rest)
{
    static buffer frame;
    const uint64_t start = strtoull(rest, &rest, 10);
    const bool is_intact = strtoul(rest, &rest, 10) != 0;
    frame.end = 0;
    put_hex(&frame, rest);
    cc2420_hear(start, frame.bytes, frame.end, is_intact);
}

/* Obeys the medium's messages, up to one of the kind `last`. */
static void listen(const char *last)
{
    static char text[2 * BUFFER_SIZE];
    (void)fflush(stdout);
    do {
        if (fgets(text, sizeof text, stdin) == NULL) {
            exit(EXIT_SUCCESS);
        }
        char *rest = text + strcspn(text, " \n");
        *rest++ = '\0';
        if (strcmp(text, "run") == 0) {
            known = strtoull(rest, &rest, 10);
            stop = strtoull(rest, &rest, 10);
        } else if (strcmp(text, "hear") == 0) {
            hear(rest);
        } else if (strcmp(text, "start") == 0) {
            air_now = started = strtoull(rest, &rest, 10);
            crystal_microhertz = CRYSTAL_HZ * (uint64_t)(MILLION + strtol(rest, &rest, 10));
            air_millivolts = (unsigned)strtoul(rest, &rest, 10);
        } else {
            put_hex(strcmp(text, "line") == 0 ? &serial_in : &probe_in, rest);
        }
    } while (strcmp(text, last) != 0);
}

static void wait(uint64_t next)
{
    if (serial_out.end > 0) {
        tell("line", &serial_out);
    }
    printf("wait %" PRIu64 " %d %" PRIu64 " %" PRIu64 " %" PRIu32 "\n", next, cc2420_is_on(),
           air_now - started - asleep, cc2420_time_awake(), meter_peak_stack());
    listen("run");
}

static uint64_t limit(void)
{
    return cc2420_listens() && known < stop ? known : stop;
}

void air_work(uint64_t duration)
{
    const uint64_t end = air_now + duration;
    while (air_now < end) {
        const uint64_t next = cc2420_due < end ? cc2420_due : end;
        if (next > limit()) {
            wait(next);
            continue;
        }
        air_now = next;
        if (air_now == cc2420_due) {
            cc2420_advance();
        }
    }
}

void air_sleep(uint64_t until, bool dozes)
{
    const uint64_t before = air_now;
    const uint64_t next = cc2420_due < until ? cc2420_due : until;
    if (next <= limit() && serial_out.end == 0) {
        air_work(next > air_now ? next - air_now : 0);
        asleep += dozes ? 0 : air_now - before;
    } else if (air_now < limit() && serial_out.end == 0) {
        air_now = limit();
        asleep += dozes ? 0 : air_now - before;
    } else {
        wait(next);
    }
}

uint64_t crystal_count(void)
{
    return (uint64_t)((wide)(air_now - started) * crystal_microhertz / MICROHERTZ_PERIOD);
}

uint64_t crystal_time(uint64_t count)
{
    return started + 1 + (uint64_t)((wide)count * MICROHERTZ_PERIOD / crystal_microhertz);
}

void air_send(uint64_t start, const uint8_t *frame, size_t size)
{
    printf("send %" PRIu64 " ", start);
    print_hex(frame, size);
    known = start < known ? start : known; /* others may answer it */
}

void lines_open(int serial_descriptor)
{
    (void)serial_descriptor;
    listen("run");
}

bool serial_is_waiting(void)
{
    return serial_in.start < serial_in.end;
}

int serial_take(void)
{
    return serial_is_waiting() ? serial_in.bytes[serial_in.start++] : -1;
}

void serial_put(uint8_t byte)
{
    put(&serial_out, byte);
    if (serial_out.end == sizeof serial_out.bytes) {
        tell("line", &serial_out);
    }
}

uint8_t probe_data_read(void)
{
    if (probe_in.start == probe_in.end) {
        fail("the firmware read more than the probe had");
    }
    return probe_in.bytes[probe_in.start++];
}

bool probe_control_read(void)
{
    return probe_in.start < probe_in.end;
}

void probe_data_write(uint8_t byte)
{
    put(&probe_out, byte);
}

void probe_control_write(uint8_t signal)
{
    if (signal != PROBE_SEND) {
        fail("unknown probe signal %d", signal);
    }
    tell("probe", &probe_out);
    listen("probe");
}
