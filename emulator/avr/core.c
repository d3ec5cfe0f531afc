/* The ATmega chips, on libsimavr. */
#include <simavr/avr_uart.h>

#include "../../firmware/boards/avr/probe_registers.h"
#include "../lines.h"
#include "chip.h"

#define BAUD 115200
#define BITS_PER_BYTE 12 /* simavr takes 11 to deliver one, and drops what comes faster */
#define SUPPLY_MILLIVOLTS 3000
#define SAG_MILLIVOLTS 2400

static avr_irq_t *uart_input;

static avr_cycle_count_t end_sag(avr_t *avr, avr_cycle_count_t when, void *unused)
{
    (void)when, (void)unused;
    avr->avcc = SUPPLY_MILLIVOLTS;
    return 0;
}

static void begin_sag(avr_t *avr, avr_io_addr_t address, uint8_t milliseconds, void *unused)
{
    (void)address, (void)unused;
    avr->avcc = SAG_MILLIVOLTS;
    avr_cycle_timer_register_usec(avr, milliseconds * 1000U, end_sag, NULL);
}

static void on_uart_output(avr_irq_t *irq, uint32_t value, void *unused)
{
    (void)irq, (void)unused;
    serial_put((uint8_t)value);
}

static avr_cycle_count_t feed_uart(avr_t *avr, avr_cycle_count_t when, void *unused)
{
    (void)unused;
    const int byte = serial_take();
    if (byte < 0) {
        return 0;
    }
    avr_raise_irq(uart_input, (uint32_t)byte);
    return when + avr->frequency * BITS_PER_BYTE / BAUD;
}

static void exchange(avr_t *avr, avr_cycle_count_t idle_cycles)
{
    lines_exchange((int)(idle_cycles * 1000 / avr->frequency));
    if (avr_cycle_timer_status(avr, feed_uart, NULL) == 0) {
        avr_cycle_timer_register(avr, avr->frequency * BITS_PER_BYTE / BAUD, feed_uart, NULL);
    }
}

static void connect_uart(avr_t *avr)
{
    uint32_t flags = 0; /* no echo to the console, and no sleeping in a polling loop */
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    uart_input = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT),
                            on_uart_output, NULL);
}

void core_run(const core_setup *setup)
{
    avr_t *avr = chip_open(setup);
    avr->sleep = exchange;
    avr->avcc = SUPPLY_MILLIVOLTS;
    avr_register_io_write(avr, PROBE_SAG_ADDRESS, begin_sag, NULL);
    connect_uart(avr);
    for (avr_cycle_count_t next_exchange = 0;;) {
        chip_step(avr);
        if (avr->cycle >= next_exchange && avr->state == cpu_Running) {
            exchange(avr, 0);
            next_exchange = avr->cycle + avr->frequency / 200;
        }
    }
}
