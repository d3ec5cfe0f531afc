#include "uart.h"

#include "../core.h"
#include "../lines.h"
#include "air.h"

#define BIT (SECOND / 115200)
#define BYTE_TIME (10 * BIT)
#define TOLERANCE (BIT / 30)

static uint64_t arrival = NEVER, sent_at;
static uint8_t received;
static bool has_byte;

static void check_rate(uint64_t bit)
{
    if (bit < BIT - TOLERANCE || bit > BIT + TOLERANCE) {
        fail("the firmware's UART runs at %u baud", (unsigned)(SECOND / (bit + 1)));
    }
}

uint64_t uart_advance(uint64_t bit)
{
    if (air_now >= arrival) {
        check_rate(bit);
        received = (uint8_t)serial_take(); /* as on the chip, over one that nobody has read */
        has_byte = true;
        arrival = NEVER;
    }
    if (arrival == NEVER && serial_is_waiting()) {
        arrival = air_now + BYTE_TIME;
    }
    return arrival;
}

bool uart_has_byte(void)
{
    return has_byte;
}

uint8_t uart_read(void)
{
    has_byte = false;
    return received;
}

bool uart_has_room(void)
{
    return air_now + BYTE_TIME >= sent_at;
}

void uart_write(uint8_t byte, uint64_t bit)
{
    check_rate(bit);
    sent_at = (air_now > sent_at ? air_now : sent_at) + BYTE_TIME;
    serial_put(byte);
}
